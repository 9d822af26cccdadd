"""The two parsers that stand between a peer's bytes and the checks."""

import json
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from correctover_ibex._proxy.http.answers import Event, EventReader
from correctover_ibex._proxy.messages import Malformed, encode, parse

TEXT = st.text(st.characters(exclude_categories=()), max_size=8)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)
EVENTS = st.builds(
    Event,
    st.sampled_from([b'{"a": 1}', b'"data: \xc3\xa9"']),
    st.sampled_from([None, b"7", b"a:b"]),
    st.none() | st.integers(0, 9999),
)


@given(VALUES, st.sampled_from([None, "\r", "\t"]), st.binary(max_size=2), st.integers(0, 120))
def test_a_message_that_is_taken_is_one_line_and_means_what_was_judged(value, indent, noise, at):
    line = json.dumps({"id": 1, "method": "m", "params": {"v": value}}, indent=indent).encode()
    assert parse(line).body == json.loads(line)
    with suppress(Malformed):
        message = parse(line[:at] + noise + line[at:])
        assert len(message.line.splitlines()) == 1
        assert json.loads(message.line) == message.body == json.loads(encode(message.body))


@given(st.lists(EVENTS, max_size=4), st.sampled_from([b"\n", b"\r", b"\r\n"]), st.integers(1, 30))
def test_events_are_the_same_however_their_lines_end_and_their_bytes_arrive(events, end, size):
    stream = b"".join(b": hello\n" + event.encoded() for event in events).replace(b"\n", end)
    reader, pieces = EventReader(), [stream[n : n + size] for n in range(0, len(stream), size)]
    assert [event for piece in pieces for event in reader.feed(piece)] == events
