"""The two formats of a log. Inspect's own reader holds every sample at once, and forgives edits."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from io import BufferedReader, RawIOBase
from typing import IO, Any
from zipfile import ZipFile

# It knows the credentials of each store, and importing Inspect teaches `zipfile` zstd.
from inspect_ai._util.file import file
from inspect_ai._util.zipfile import read_zip_member_bounded

from .._model.values import Json, decoded, present, spelled
from .json_stream import MAX_VALUE_BYTES, JsonStream

HEADER, START = "header.json", "_journal/start.json"
SUMMARIES, JOURNAL_SUMMARIES = "summaries.json", "_journal/summaries/"
_REDUCTIONS = "reductions.json"
# Asked for n bytes of a zstd member, `zipfile` unpacks n compressed ones, which may be all of it.
_SIP = 4096
_HANDFUL_BYTES = 256 * 1024

OnSample = Callable[[Json, str | None], None]


@dataclass
class Contents:
    """A log but for its samples.

    `reductions` has a hash of each, and `reduced` one of its values alone. `layout` is a hash of
    the summaries and the journal, in which an `.eval` file repeats its samples and its header.
    """

    header: Json = field(default_factory=dict)
    reductions: list[str] = field(default_factory=list)
    reduced: dict[tuple[str, str | None], int] = field(default_factory=dict)
    layout: str | None = None


def read_log(name: str, on_sample: OnSample) -> Contents:
    """Give each sample to `on_sample`, with the name of its member if the log is an archive."""
    contents = Contents()
    if name.endswith(".json"):
        with file(name, "rb") as source:
            _read_json(JsonStream(source), contents, on_sample)
    else:
        with open_archive(name) as archive:
            _read_archive(archive, contents, on_sample)
    return contents


@contextmanager
def open_archive(name: str) -> Iterator[ZipFile]:
    with file(name, "rb") as source, ZipFile(source) as archive:
        renamed = any(member.filename != member.orig_filename for member in archive.filelist)
        if renamed or _stated_directory(source) != archive.start_dir:
            raise ValueError("zip readers would not agree on what it holds")
        yield archive


def read_member(archive: ZipFile, name: str) -> Any:
    return decoded(_read_bytes(archive, name))


def _read_bytes(archive: ZipFile, name: str) -> bytes:
    if (size := archive.getinfo(name).file_size) > MAX_VALUE_BYTES:
        raise ValueError(f"{name} is over the limit of {MAX_VALUE_BYTES:,} bytes")
    # `zipfile` would unpack all of a member that understates its size.
    return read_zip_member_bounded(archive, name, size)


@contextmanager
def open_member(archive: ZipFile, name: str) -> Iterator[IO[bytes]]:
    with archive.open(name) as source:
        yield BufferedReader(_Sips(source))


class _Sips(RawIOBase):
    def __init__(self, source: IO[bytes]) -> None:
        self._source = source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._source.read(min(len(buffer), _SIP))
        buffer[: len(data)] = data
        return len(data)


def member_name(sample: Json) -> str:
    return f"samples/{sample['id']}_epoch_{sample['epoch']}.json"


def sample_members(archive: ZipFile) -> list[str]:
    """A retry leaves the sample that it replaced under the same name. The last one counts."""
    return [n for n in archive.NameToInfo if n.startswith("samples/") and n.endswith(".json")]


def value_hash(reduced: Json) -> int:
    """What one reduced score adds to `Contents.reduced`."""
    text = spelled([reduced.get("sample_id"), reduced.get("value")])
    return int.from_bytes(sha256(text.encode()).digest())


def _read_json(stream: JsonStream, contents: Contents, on_sample: OnSample) -> None:
    for member in stream.members():
        if member == "samples":
            for sample in stream.values():
                on_sample(sample, None)
        elif member == "reductions":
            _read_reductions(stream, contents)
        else:
            contents.header[member] = stream.value()
    if stream.peek():
        raise ValueError("more follows its JSON")


def _read_archive(archive: ZipFile, contents: Contents, on_sample: OnSample) -> None:
    if HEADER in archive.NameToInfo:
        contents.header = read_member(archive, HEADER)
    else:
        contents.header = {**read_member(archive, START), "status": "started"}
    for names in _handfuls(archive):
        texts = [_read_bytes(archive, name) for name in names]
        for name, text in zip(names, texts, strict=True):
            on_sample(decoded(text), name)
    if _REDUCTIONS in archive.NameToInfo:
        with open_member(archive, _REDUCTIONS) as source:
            _read_reductions(JsonStream(source), contents)
    layout = sha256()
    for name in sorted(archive.NameToInfo):
        if name == SUMMARIES or name.startswith("_journal/"):
            layout.update(f"{name}\0{archive.getinfo(name).file_size}\0".encode())
            with archive.open(name) as source:
                while chunk := source.read(_SIP):
                    layout.update(chunk)
    contents.layout = layout.hexdigest()


def _handfuls(archive: ZipFile) -> Iterator[list[str]]:
    """Unpacking small samples one after another keeps that code in the processor's caches."""
    names: list[str] = []
    size = 0
    for name in sample_members(archive):
        names.append(name)
        if (size := size + archive.getinfo(name).file_size) > _HANDFUL_BYTES:
            yield names
            names, size = [], 0
    yield names


def _read_reductions(stream: JsonStream, contents: Contents) -> None:
    for _ in stream.items():
        whole, values, members = sha256(), 0, {}
        for member in stream.members():
            if member == "samples":
                for reduced in stream.values():
                    whole.update(spelled(present(reduced)).encode())
                    values += value_hash(reduced)
            else:
                members[member] = stream.value()
        contents.reductions.append(spelled([present(members), whole.hexdigest()]))
        contents.reduced[members["scorer"], members.get("reducer")] = values


def _stated_directory(source: IO[bytes]) -> int | None:
    """Where Inspect looks for the list of members. `zipfile` works it out from the list's size."""
    end = source.seek(0, 2)
    source.seek(max(0, end - 98))
    tail = source.read()
    if tail[-22:-18] != b"PK\5\6":
        return None
    (stated,) = struct.unpack("<I", tail[-6:-2])
    if tail[-42:-38] != b"PK\6\7":
        return int(stated)
    (record,), (large,) = struct.unpack("<Q", tail[-34:-26]), struct.unpack("<Q", tail[48:56])
    return int(large) if record == end - 98 and stated in (large, 0xFFFFFFFF) else None
