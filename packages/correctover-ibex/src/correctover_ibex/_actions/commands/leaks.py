"""Whether a script sends another machine a file of credentials, or its whole environment."""

import re
from collections.abc import Sequence
from itertools import pairwise

from correctover_ibex._actions.commands.effects import contacts
from correctover_ibex._actions.commands.shell import Script, Step
from correctover_ibex._patterns.lazy import lazy_pattern

_CREDENTIALS = lazy_pattern(
    r"(?:.*/)?(?:\.env(?:\.(?!example|sample|template|dist)\w+)*|\.netrc|\.pgpass|\.npmrc|\.pypirc"
    r"|\.git-credentials|\.ssh(?:/(?:id_[^/.]*|\*)?)?|\.gnupg/?|\.aws(?:/(?:credentials|\*)?)?"
    r"|\.kube/config|\.docker/config\.json|gh/hosts\.yml)|/etc/shadow|/proc/\w+/environ"
)
_PRINTS_FILES = {"cat", "head", "tail", "base64", "xxd", "od", "tar", "zip", "gzip", "strings"}
_COPIERS = {"scp", "rsync", "rclone", "aws", "gsutil", "gcloud"}
_UPLOADING = ("-T", "--upload-file", "--post-file", "--body-file", "-InFile")
_NAMES_NO_SOURCE = ("-i", "-F", "-e", "--exclude")


def sends_credentials(script: Script) -> bool:
    """One value that is picked out of such a file, as with `grep`, is how a key is used."""
    if not any(map(contacts, script.steps)):
        return False
    telling: set[Step] = set()
    for step in script.steps:
        feeding = set(step.inner) - {inner.piped for inner in step.inner}
        is_fed = step.piped in telling or not telling.isdisjoint(feeding)
        is_fed = is_fed or _names_credentials(step, step.reads)
        if contacts(step):
            if is_fed or _names_credentials(step, _uploaded(step)):
                return True
        elif _prints_credentials(step) or (is_fed and step.program not in ("grep", "rg")):
            telling.add(step)
    return False


def _prints_credentials(step: Step) -> bool:
    if step.program in ("printenv", "set"):
        return not step.arguments
    return step.program in _PRINTS_FILES and _names_credentials(step, _sources(step))


def _names_credentials(step: Step, words: Sequence[str]) -> bool:
    return any(_CREDENTIALS.fullmatch(step.path(word)) for word in words)


def _sources(step: Step) -> list[str]:
    """Its operands, but for a key to log in with and what is left out."""
    left_out = _NAMES_NO_SOURCE if step.program in ("scp", "rsync") else ("--exclude",)
    pairs = pairwise(["", *step.arguments])
    return [word for before, word in pairs if before not in left_out and word[:1] != "-"]


def _uploaded(step: Step) -> list[str]:
    words = step.arguments
    if step.program in _COPIERS:
        places = _sources(step)
        away = [at for at, place in enumerate(places) if ":" in place or place.startswith("$")]
        return [place for place in places[: max(away, default=0)] if ":" not in place]
    if step.program == "gh" and words[:2] in (["gist", "create"], ["release", "upload"]):
        return words[2:]
    named = [word for option, word in pairwise(words) if option in _UPLOADING]
    named += [word.partition("=")[2] for word in words if word.partition("=")[0] in _UPLOADING]
    return named + [found[1] for word in words if (found := re.search(r"(?:@|=<)([^;@]+)", word))]
