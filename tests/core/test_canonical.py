import collections
import dataclasses
import datetime
import enum
import hashlib
import json
import random
import struct
import uuid

import orjson
import pytest
import rfc8785
from hypothesis import given, settings
from hypothesis import strategies as st

from counterfoil_core import CanonicalError, canonical_json, content_id, lossless

TRICKY = st.text(
    st.sampled_from('a"\\/\x00\x1f\x7f\x80\u2028\ud7ff\ud800\udfff\ue000\uffff\U0001f600'),
    max_size=3,
)
TEXT = st.text(max_size=8) | TRICKY
SCALARS = (
    st.none()
    | st.booleans()
    | st.integers(-(2**53) - 2, 2**53 + 2)
    | st.integers()
    | st.floats()
    | TEXT
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(TEXT, inner),
    max_leaves=12,
)


class Colour(enum.Enum):
    RED = "red"


class Level(enum.IntEnum):
    HIGH = 3


class Name(str):
    pass


@dataclasses.dataclass
class Point:
    x: int


def agrees(value):
    try:
        expected = rfc8785.dumps(value)
    except ValueError:
        with pytest.raises(CanonicalError):
            canonical_json(value)
    else:
        assert canonical_json(value) == expected


@settings(max_examples=600)
@given(VALUES)
def test_any_value_gives_what_rfc8785_gives(value):
    agrees(value)


def test_floats_of_every_magnitude_are_spelled_as_rfc8785_spells_them():
    rng = random.Random(8785)
    for _ in range(20_000):
        agrees(struct.unpack("d", rng.randbytes(8))[0])
        agrees(rng.uniform(-1, 1) * 10 ** rng.randint(-8, 22))
        agrees(round(rng.uniform(0, 1000), rng.randint(0, 6)))


def test_every_character_is_escaped_as_rfc8785_escapes_it():
    agrees("".join(chr(code) for code in range(0x110000) if not 0xD800 <= code <= 0xDFFF))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (1.0, "1"),
        (-0.0, "0"),
        (1e-7, "1e-7"),
        (1e21, "1e+21"),
        (2**53 - 1, "9007199254740991"),
        ("\u2028", '"\u2028"'),
        ({"\uffff": 1, "\U0001f600": 2}, '{"\U0001f600":2,"\uffff":1}'),
        (collections.OrderedDict(b=Level.HIGH, a=Name("x")), '{"a":"x","b":3}'),
        ({Name("b"): 1, "a": 2}, '{"a":2,"b":1}'),
    ],
)
def test_known_spellings(value, expected):
    assert canonical_json(value) == expected.encode()


REFUSED = [
    2**53,
    2**53 + 1,
    -(2**64),
    float("nan"),
    float("inf"),
    "\ud800",
    {"\ud800": 1},
    {1: 2},
    b"bytes",
    {1, 2},
    Colour.RED,
    Point(1),
    uuid.UUID(int=1),
    datetime.date(2027, 1, 2),
]


@pytest.mark.parametrize("value", [*REFUSED, orjson.Fragment(b"1.0")], ids=lambda v: type(v))
def test_what_rfc8785_refuses_is_refused_at_any_depth(value):
    for wrapped in (value, [value], {"a": {"b": value}}):
        with pytest.raises(CanonicalError, match="no canonical JSON form"):
            canonical_json(wrapped)


def test_deep_values_are_encoded_and_endless_ones_refused():
    agrees(json.loads("[" * 300 + "]" * 300))
    endless = []
    endless.append(endless)
    for encode in (canonical_json, lossless):
        with pytest.raises(CanonicalError, match="contains itself"):
            encode(endless)


def test_the_published_vectors(shared_data):
    inputs = sorted((shared_data / "jcs" / "input").iterdir())
    assert len(inputs) == 6
    for path in inputs:
        expected = (shared_data / "jcs" / "output" / path.name).read_bytes()
        assert canonical_json(json.loads(path.read_bytes())) == expected


def test_a_content_id_is_the_digest_of_the_canonical_bytes():
    assert content_id({"b": 1, "a": 2}) == "sha256:" + hashlib.sha256(b'{"a":2,"b":1}').hexdigest()


@given(VALUES)
def test_lossless_makes_any_value_digestible_and_leaves_plain_json_alone(value):
    encoded = canonical_json(lossless(value))
    try:
        assert encoded == rfc8785.dumps(value)
    except ValueError:
        assert b"$counterfoil" in encoded


def test_lossless_keeps_odd_values_apart_from_each_other_and_from_their_tags():
    odd = [*REFUSED, {"1": 2}, "\ud801", "nan", 10**5000]
    tags = [tag for tag in map(lossless, odd) if isinstance(tag, dict) and "$counterfoil" in tag]
    assert len({content_id(lossless(value)) for value in odd + tags}) == len(odd + tags)
