"""The settings for calls, before they run."""

from msgspec import Struct


class CallRules(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass
