"""The English words and signs in which figures are written."""

import re
from collections.abc import Iterable
from decimal import Decimal


def any_of(words: Iterable[str]) -> str:
    """A pattern for the longest of `words` that fits."""
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


def _table(spellings: dict[str, str]) -> dict[str, str]:
    return {word: name for name, words in spellings.items() for word in words.split("|")}


def _numbered(words: str, first: int = 1, step: int = 1) -> dict[str, int]:
    return {word: first + step * place for place, word in enumerate(words.split())}


_MONTH_NAMES = _numbered(
    "January February March April May June July August September October November December"
)
MONTHS = {**_MONTH_NAMES, **{name[:3]: n for name, n in _MONTH_NAMES.items()}, "Sept": 9}
MONTHS |= {name.upper(): number for name, number in MONTHS.items()}
ORDINALS = _numbered("first second third fourth fifth sixth seventh eighth ninth tenth")
NUMBERS = {
    **_numbered("zero one two three four five six seven eight nine ten eleven twelve", 0),
    **_numbered("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 13),
    **_numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10),
}
SCALES = {
    word: 10 ** int(power)
    for word, power in _table(
        {
            "2": "hundred",
            "3": "thousand|k",
            "5": "lakh",
            "6": "million|mn|mln|mm|m",
            "7": "crore",
            "9": "billion|bn|bln|b",
            "12": "trillion|tn|t",
        }
    ).items()
}
CURRENCIES = _table(
    {
        "USD": "$|us$|usd|dollar|dollars",
        "EUR": "€|eur|euro|euros",
        "GBP": "£|gbp",
        "JPY": "¥|jpy|yen",
        "INR": "₹|inr|rupees",
        "CNY": "cny|rmb|yuan",
        "CHF": "chf",
        "CAD": "c$|ca$|cad",
        "AUD": "a$|au$|aud",
        "HKD": "hk$|hkd",
    }
)

# What is measured, the unit that it is compared in, and each spelling's size in that unit.
_MEASURES = {
    ("ratio", "%"): {"1": "%|percent|per cent|pct"},
    ("ratio", "points"): {
        "1": "percentage point|percentage points|pp",
        "0.01": "basis point|basis points|bp|bps",
    },
    ("money", "USD"): {"0.01": "cent|cents"},
    ("length", "m"): {
        "0.001": "mm|millimetres|millimeters",
        "0.01": "cm|centimetres|centimeters",
        "0.0254": "inch|inches",
        "0.3048": "ft|foot|feet",
        "0.9144": "yard|yards",
        "1": "m|metre|metres|meter|meters",
        "1000": "km|kilometre|kilometres|kilometer|kilometers",
        "1609.344": "mi|mile|miles",
    },
    ("mass", "g"): {
        "0.000001": "mcg|μg|µg|micrograms",
        "0.001": "mg|milligram|milligrams",
        "1": "g|gram|grams",
        "28.349523125": "oz|ounce|ounces",
        "453.59237": "lb|lbs|pound|pounds",
        "1000": "kg|kilogram|kilograms",
        "1000000": "tonne|tonnes",
    },
    ("volume", "l"): {"0.001": "ml|millilitres|milliliters", "1": "l|litre|litres|liter|liters"},
    ("duration", "s"): {
        "0.001": "ms|milliseconds",
        "1": "sec|second|seconds",
        "60": "min|minute|minutes",
        "3600": "hr|hrs|hour|hours",
        "86400": "day|days|calendar days",
        "604800": "week|weeks",
    },
    ("duration", "months"): {"1": "month|months", "12": "year|years", "120": "decade|decades"},
    ("duration", "business days"): {"1": "business day|business days|working day|working days"},
    ("area", "m²"): {
        "0.09290304": "sq ft|square foot|square feet",
        "1": "m²|square metres|square meters",
        "4046.8564224": "acre|acres",
        "1e4": "hectare|hectares",
        "1e6": "km²|km2|sq km|square kilometres|square kilometers",
        "2589988.110336": "sq mi|square mile|square miles",
    },
    ("energy", "Wh"): {"1": "wh", "1e3": "kwh", "1e6": "mwh", "1e9": "gwh"},
    ("frequency in hertz", "Hz"): {"1": "hz", "1e3": "khz", "1e6": "mhz", "1e9": "ghz"},
    ("bit rate", "bit/s"): {"1e3": "kbps", "1e6": "mbps", "1e9": "gbps"},
    ("data", "B"): {"1e3": "kb", "1e6": "mb", "1e9": "gb", "1e12": "tb"},
    ("power", "W"): {"1": "watt|watts", "1e3": "kw", "1e6": "mw", "1e9": "gw"},
    ("speed", "km/h"): {
        "1": "km/h|kph|kilometres per hour|kilometers per hour",
        "1.609344": "mph|miles per hour",
    },
    ("temperature", "C"): {"1": "°c|° c|degrees c|degrees celsius"},
    ("temperature", "F"): {"1": "°f|° f|degrees f|degrees fahrenheit"},
}
UNITS = {
    **{word: ("money", code, Decimal(1)) for word, code in CURRENCIES.items()},
    **{
        word: (kind, unit, Decimal(size))
        for (kind, unit), sizes in _MEASURES.items()
        for word, size in _table(sizes).items()
    },
}
# Read without their case, these would pass for other units: milli for mega, bits for bytes.
CASED_UNITS = frozenset(
    [
        "Kb",
        "Mb",
        "Gb",
        "Tb",
        "KBps",
        "MBps",
        "GBps",
        "mW",
        "mWh",
        "mHz",
        "Mg",
        "Ml",
        "ML",
        "Ms",
        "Mm",
    ]
)

BOUNDS = _table(
    {
        "about": "about|around|roughly|approximately|approx.|close to|an estimated|~",
        "nearly": "nearly|almost|just under",
        ">": "over|more than|above|greater than|in excess of|just over|>",
        "<": "under|less than|fewer than|below|<",
        ">=": "at least|no less than|no fewer than|≥|>=",
        "<=": "at most|up to|no more than|≤|<=",
    }
)
DIRECTIONS = _table(
    {
        "up": "up|rose|rise|rises|risen|rising|grew|grow|grows|grown|growing|growth|increase"
        "|increases|increased|increasing|gain|gained|climbed|jump|jumped|surged|higher",
        "down": "down|fell|fall|falls|fallen|falling|shrank|decrease|decreases|decreased"
        "|decreasing|decline|declines|declined|declining|drop|drops|dropped|slid|reduction|lower",
    }
)
