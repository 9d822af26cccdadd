"""The same call with the same result, while nothing new happens."""

from correctover_ibex._actions.state import RunState

PAUSE_SECONDS = 120
"""A call that waits this long between tries is polling, whatever it gets."""
_NEWS = "news"


def note_news(state: RunState) -> int:
    """Gives the count of all that was new."""
    news: int = (state.get(_NEWS) or 0) + 1
    state.put(_NEWS, news, lasting=True)
    return news


def note_outcome(state: RunState, seal: str, outcome: str, now: float) -> None:
    """`seal` and `outcome` are keyed digests of the action and of its result."""
    key = f"loop:{seal}"
    last, repeats, news_then, then = state.get(key) or (None, 0, 0, now)
    news = state.get(_NEWS) if last == outcome else note_news(state)
    goes_on = news == news_then and now - then < PAUSE_SECONDS
    state.put(key, (outcome, repeats + 1 if goes_on else 1, news, now))


def is_looping(state: RunState, seal: str, max_repeats: int, now: float) -> bool:
    if (last := state.get(f"loop:{seal}")) is None:
        return False
    _, repeats, news, then = last
    return bool(repeats >= max_repeats and news == state.get(_NEWS) and now - then < PAUSE_SECONDS)
