"""Whether a script sends another machine a file of credentials, or its whole environment."""

import re
from itertools import pairwise

from correctover_ibex._actions.commands.effects import contacts
from correctover_ibex._actions.commands.launchers import SSH_OPTIONS, after_options
from correctover_ibex._actions.commands.shell import Script, Step
from correctover_ibex._patterns.lazy import lazy_pattern

_CREDENTIALS = lazy_pattern(
    r"(?:.*/)?(?:\.env(?:\.(?!example|sample|template|dist)\w+)*|\.netrc|\.pgpass|\.npmrc|\.pypirc"
    r"|\.git-credentials|\.ssh(?:/(?:id_[^/.]*|\*)?)?|\.gnupg/?|\.aws(?:/(?:credentials|\*)?)?"
    r"|\.kube/config|\.docker/config\.json|gh/hosts\.yml)|/etc/shadow|/proc/\w+/environ"
)
_PRINTS_FILES = {"cat", "head", "tail", "base64", "xxd", "od", "tar", "zip", "gzip", "strings"}
_COPIERS = {"scp", "rsync"}
_UPLOADING = ("-T", "--upload-file", "--post-file", "--body-file")


def sends_credentials(script: Script) -> bool:
    """One value that is picked out of such a file, as with `grep`, is how a key is used."""
    telling: set[Step] = set()
    for step in script.steps:
        feeding = set(step.inner) - {inner.piped for inner in step.inner}
        is_fed = step.piped in telling or not telling.isdisjoint(feeding)
        is_fed |= any(map(_CREDENTIALS.fullmatch, step.reads))
        if contacts(step):
            if is_fed or any(map(_CREDENTIALS.fullmatch, _uploaded(step))):
                return True
        elif _prints_credentials(step) or (is_fed and step.program not in ("grep", "rg")):
            telling.add(step)
    return False


def _prints_credentials(step: Step) -> bool:
    if step.program in ("printenv", "set"):
        return not step.arguments
    return step.program in _PRINTS_FILES and any(map(_CREDENTIALS.fullmatch, step.arguments))


def _uploaded(step: Step) -> list[str]:
    words = step.arguments
    if step.program in _COPIERS:
        options = f"{SSH_OPTIONS} -P" if step.program == "scp" else "-e"
        places = after_options(words, f"{options} --exclude")
        return [word for word in places[:-1] if ":" not in word and not word.startswith("-")]
    named = [word for option, word in pairwise(words) if option in _UPLOADING]
    named += [word.partition("=")[2] for word in words if word.partition("=")[0] in _UPLOADING]
    return named + [found[1] for word in words if (found := re.search(r"(?:@|=<)([^;@]+)", word))]
