"""RFC 6962 Merkle trees: roots, inclusion proofs and consistency proofs."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import islice

__all__ = [
    "Tree",
    "consistency_proof",
    "consistency_proof_from",
    "inclusion_proof",
    "leaf_hash",
    "verify_consistency",
    "verify_inclusion",
]

_TOO_FEW = "there are fewer leaves than the size says"


def leaf_hash(data: bytes) -> bytes:
    return sha256(b"\x00" + data).digest()


class Tree:
    """A growing tree that keeps only `peaks`, the roots of its full subtrees from left to right."""

    def __init__(self, size: int = 0, peaks: Iterable[bytes] = ()) -> None:
        self.size = size
        self.peaks = list(peaks)

    def add(self, leaf: bytes) -> None:
        """Add a leaf, given as its `leaf_hash`."""
        filled = self.size
        while filled & 1:
            leaf = _node(self.peaks.pop(), leaf)
            filled >>= 1
        self.peaks.append(leaf)
        self.size += 1

    def root(self) -> bytes:
        if not self.peaks:
            return sha256().digest()
        root = self.peaks[-1]
        for peak in reversed(self.peaks[:-1]):
            root = _node(peak, root)
        return root


def inclusion_proof(leaves: Iterable[bytes], index: int, size: int) -> list[bytes]:
    """The hashes that tie leaf `index` to the root of the first `size` leaves. Streams."""
    if not 0 <= index < size:
        raise ValueError(f"a tree of {size} leaves has no leaf {index}")
    return _roots(leaves, _siblings(range(index, index + 1), size))


def verify_inclusion(
    leaf: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes
) -> bool:
    if not 0 <= index < size or any(len(digest) != 32 for digest in (leaf, *proof)):
        return False
    spans = _siblings(range(index, index + 1), size)
    if len(proof) != len(spans):
        return False
    for span, sibling in zip(spans, proof, strict=True):
        leaf = _node(sibling, leaf) if span.start < index else _node(leaf, sibling)
    return leaf == root


def consistency_proof(leaves: Iterable[bytes], old_size: int, size: int) -> list[bytes]:
    """The hashes that show the first `old_size` leaves to be a prefix of the first `size`."""
    if not 0 < old_size <= size:
        raise ValueError(f"a tree of {size} leaves has no earlier tree of {old_size}")
    stream, old = iter(leaves), Tree()
    for leaf in islice(stream, old_size):
        old.add(leaf)
    if old.size != old_size:
        raise ValueError(_TOO_FEW)
    return consistency_proof_from(old, stream, size)


def consistency_proof_from(old: Tree, later_leaves: Iterable[bytes], size: int) -> list[bytes]:
    """`consistency_proof` from an earlier tree, reading only the leaves that came after it."""
    if not 0 < old.size <= size:
        raise ValueError(f"a tree of {size} leaves has no earlier tree of {old.size}")
    shared = _last_shared_subtree(old.size, size)
    spans = ([shared] if shared.start else []) + _siblings(shared, size)
    later = [span for span in spans if span.start >= old.size]
    # The spans inside the earlier tree are its peaks, from right to left.
    peaks, roots = reversed(old.peaks), iter(_roots(later_leaves, later, old.size))
    return [next(roots if span.start >= old.size else peaks) for span in spans]


def verify_consistency(
    old_size: int, size: int, proof: Sequence[bytes], old_root: bytes, root: bytes
) -> bool:
    if not 0 < old_size <= size or any(len(digest) != 32 for digest in proof):
        return False
    shared = _last_shared_subtree(old_size, size)
    spans = _siblings(shared, size)
    hashes = list(proof) if shared.start else [old_root, *proof]
    if len(hashes) != len(spans) + 1:
        return False
    old = new = hashes[0]
    for span, sibling in zip(spans, hashes[1:], strict=True):
        if span.start < shared.start:
            old, new = _node(sibling, old), _node(sibling, new)
        else:
            new = _node(new, sibling)
    return (old, new) == (old_root, root)


def _node(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def _halves(span: range) -> tuple[range, range]:
    middle = span.start + (1 << (span.stop - span.start - 1).bit_length() - 1)
    return range(span.start, middle), range(middle, span.stop)


def _siblings(subtree: range, size: int) -> list[range]:
    """The spans of leaves beside the path from a subtree up to the root."""
    span, siblings = range(size), []
    while span != subtree:
        left, right = _halves(span)
        span, sibling = (left, right) if subtree.start < left.stop else (right, left)
        siblings.append(sibling)
    return siblings[::-1]


def _last_shared_subtree(old_size: int, size: int) -> range:
    if old_size == size:
        return range(size)
    return range(old_size & old_size - 1, old_size)


def _roots(leaves: Iterable[bytes], spans: list[range], position: int = 0) -> list[bytes]:
    stream, roots = iter(leaves), {}
    for span in sorted(spans, key=lambda span: span.start):
        roots[span] = _root(islice(stream, span.start - position, span.stop - position), len(span))
        position = span.stop
    return [roots[span] for span in spans]


def _root(leaves: Iterator[bytes], count: int) -> bytes:
    tree = Tree()
    for leaf in leaves:
        tree.add(leaf)
    if tree.size != count:
        raise ValueError(_TOO_FEW)
    return tree.root()
