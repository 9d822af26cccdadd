"""Calls that commit the user to a booking or a payment, and the words that ask for one."""

_BOOKING = (
    "book books booked booking bookings rebook reserve reserves reserved reserving reservation "
    "reservations rent hire buy buys buying bought purchase purchases purchasing order orders "
    "ordering reorder subscribe checkout"
)
_PAYING = "pay pays paying paid payment payments transfer transfers transaction wire donate refund"
# A user who says any of these has asked for a deed, or agreed to one, without naming its kind.
_GOING_AHEAD = (
    "yes yeah yep ok okay sure confirm confirmed proceed ahead approve approved handle settle "
    "arrange secure grab take send bill bills invoice invoices owe reimburse renew upgrade replace "
    "restock exchange process follow sort complete finish"
)

ASKING = f"{_BOOKING} {_PAYING} {_GOING_AHEAD}".split()
ENGLISH = ("the", "what", "which", "my", "please")
"""What a user asked for is known only if they wrote English."""

_KINDS = (
    ({"book", "reserve", "rent", "buy", "purchase", "order", "subscribe"}, _BOOKING.split()),
    ({"pay", "transfer", "donate", "money", "payment"}, _PAYING.split()),
)


def words_for(tool_words: frozenset[str]) -> list[str]:
    """The words that would ask for a tool's deed; none if it commits the user to nothing."""
    if tool_words & {"cancel", "update", "modify", "agents", "agent", "human"}:
        return []
    return [word for verbs, words in _KINDS if verbs & tool_words for word in words]
