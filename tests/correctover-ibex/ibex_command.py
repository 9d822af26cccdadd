"""Running `correctover-ibex`."""

import subprocess

from places import installed


def run(*arguments, stdin=""):
    command = [installed("correctover-ibex"), *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")
    assert "Traceback" not in done.stderr
    return done
