"""Run Python in a process of its own, for tests of importing and of the command line."""

import os
import subprocess
import sys
import textwrap


def python(*arguments, cwd=None, status=0, **variables):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=cwd,
        env=os.environ | variables,
        timeout=300,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def code(source, **options):
    return python("-c", textwrap.dedent(source), **options)


def with_support(source, **options):
    """Run code that imports modules from this folder."""
    return code(f"import sys; sys.path.append({os.path.dirname(__file__)!r})\n{source}", **options)
