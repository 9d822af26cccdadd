import base64
import hashlib
import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from counterfoil_core import merkle
from json_lines import values_in

LEAVES = [merkle.leaf_hash(b"%d" % number) for number in range(300)]


def defined_root(leaves):
    """The tree as RFC 6962 defines it, with no shortcut."""
    if len(leaves) <= 1:
        return leaves[0] if leaves else hashlib.sha256().digest()
    split = max(2**power for power in range(10) if 2**power < len(leaves))
    children = defined_root(leaves[:split]) + defined_root(leaves[split:])
    return hashlib.sha256(b"\x01" + children).digest()


ROOTS = [defined_root(LEAVES[:size]) for size in range(301)]


def cases(path):
    rows = values_in(path)
    assert len(rows) == 98
    return [(row, [base64.b64decode(digest) for digest in row["proof"] or ()]) for row in rows]


def test_the_root_is_right_for_0_to_300_leaves():
    tree = merkle.Tree()
    roots = [tree.root()]
    for leaf in LEAVES:
        tree.add(leaf)
        roots.append(tree.root())
    assert roots == ROOTS


@settings(max_examples=10)
@given(st.randoms(use_true_random=True))
def test_proofs_hold_in_trees_of_every_size_and_only_where_they_should(rng):
    for size in range(1, 301):
        index, root = rng.randrange(size), ROOTS[size]
        leaf, old = LEAVES[index], index + 1
        path = merkle.inclusion_proof(iter(LEAVES), index, size)
        assert merkle.verify_inclusion(leaf, index, size, path, root)
        assert not merkle.verify_inclusion(leaf, index + 1, size, path, root)
        assert not merkle.verify_inclusion(LEAVES[index - 1], index, size, path, root)
        path = merkle.consistency_proof(iter(LEAVES), old, size)
        assert merkle.verify_consistency(old, size, path, ROOTS[old], root)
        assert not merkle.verify_consistency(old, size, path, ROOTS[old - 1], root)
        assert not merkle.verify_consistency(old, size, path, ROOTS[old], ROOTS[size - 1])


def test_the_published_inclusion_proofs(shared_data):
    for row, proof in cases(shared_data / "tlog" / "inclusion.jsonl"):
        leaf, root = (base64.b64decode(row[name]) for name in ("leafHash", "root"))
        holds = merkle.verify_inclusion(leaf, row["leafIdx"], row["treeSize"], proof, root)
        assert holds != row["wantErr"], row


def test_the_published_consistency_proofs(shared_data):
    for row, proof in cases(shared_data / "tlog" / "consistency.jsonl"):
        roots = (base64.b64decode(row[name]) for name in ("root1", "root2"))
        holds = merkle.verify_consistency(row["size1"], row["size2"], proof, *roots)
        assert holds != row["wantErr"], row


def test_a_proof_from_an_earlier_tree_holds_for_every_pair_of_sizes():
    leaves = [merkle.leaf_hash(bytes([number])) for number in range(34)]
    trees = [merkle.Tree()]
    for leaf in leaves:
        trees.append(merkle.Tree(trees[-1].size, trees[-1].peaks))
        trees[-1].add(leaf)
    for old, new in itertools.combinations_with_replacement(trees[1:], 2):
        proof = merkle.consistency_proof_from(old, leaves[old.size :], new.size)
        assert merkle.verify_consistency(old.size, new.size, proof, old.root(), new.root())
