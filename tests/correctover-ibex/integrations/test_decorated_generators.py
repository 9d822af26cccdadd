"""`verified` on results that do not exist yet."""

import pytest

from correctover_ibex.integrations import ToolCallStopped, verified
from planted import (
    TOKEN,
)


def test_a_generator_yields_nothing_of_a_key_split_between_items():
    @verified
    def pieces():
        yield from ("Mild. ", TOKEN[:9], TOKEN[9:])

    with pytest.raises(ToolCallStopped):
        next(pieces())


def test_a_generators_return_value_is_kept_and_scanned():
    @verified
    def counted(total):
        yield 1
        return total

    def outer(total):
        yield (yield from counted(total))

    assert list(outer(7)) == [1, 7]
    with pytest.raises(ToolCallStopped):
        list(outer(TOKEN))


def test_an_observed_generator_stays_lazy():
    made = []

    @verified(observe_only=True)
    def numbers():
        for number in range(3):
            made.append(number)
            yield number

    assert (next(numbers()), made) == (0, [0])


@pytest.mark.parametrize("item", [0, "mild " * 100_000], ids=["small items", "long items"])
def test_an_endless_generator_is_stopped(printed, item):
    with pytest.raises(ToolCallStopped):
        next(verified(lambda: (item for _ in iter(int, 1)))())
    assert "more than 1,000,000 items or 32 MiB" in printed()


def test_another_lazy_result_is_withheld_since_it_cannot_be_read():
    with pytest.raises(ToolCallStopped, match="it holds a map"):
        verified(lambda: map(str, [TOKEN]))()
