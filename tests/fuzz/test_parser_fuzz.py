"""Feed our parsers damaged input. Each must read it, or refuse it with a RuntimeError of its own.

As a test this is short and seeded. As a script it gives each parser some minutes of CPU time, and
goes on from where it stopped; docs/limits.md shows how to do that under the sanitizers.
"""

import argparse
import os
import signal
import time
import traceback
import warnings
from pathlib import Path

import numpy as np
import pytest
from parsers import PARSERS

#: A pipeline reports any exception as a RuntimeError, but these are never the input's fault.
BUGS = IndexError, AttributeError, MemoryError, NameError, SystemError, ZeroDivisionError


def accepts(name, seed):
    try:
        PARSERS[name](np.random.default_rng(seed))
    except RuntimeError as error:
        if isinstance(error, RecursionError) or isinstance(error.__cause__, BUGS):
            raise
        return False
    return True


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", PARSERS)
def test_damaged_input_is_read_or_refused(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcomes = {accepts(name, seed) for seed in range(40)}
    # Some parsers refuse nearly everything.
    assert any(outcomes) or any(accepts(name, seed) for seed in range(40, 400))
    assert False in outcomes or not all(accepts(name, seed) for seed in range(40, 400))


def counts(name):
    """Return the inputs tried, accepted and at fault, and the CPU seconds. They outlive a crash."""
    path = Path(f"{name}.counts")
    return np.memmap(path, np.float64, "r+" if path.exists() else "w+", shape=4)


def fuzz(name, seconds):
    """Go on until the parser has had `seconds` in all. An input's seed is its number."""
    done = counts(name)
    while done[3] < seconds:
        seed, start = int(done[0]), time.process_time()
        done[0] += 1
        # The signal ends the process, even inside a kernel.
        signal.setitimer(signal.ITIMER_VIRTUAL, 20)
        try:
            done[1] += accepts(name, seed)
        except Exception:
            done[2] += 1
            print(f"{name}, seed {seed}: {traceback.format_exc(-3)}", flush=True)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        done[3] += time.process_time() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="where the counts and the latest inputs are kept")
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--only", nargs="+", choices=PARSERS, default=PARSERS)
    arguments = parser.parse_args()
    os.makedirs(arguments.folder, exist_ok=True)
    os.chdir(arguments.folder)
    warnings.simplefilter("error", RuntimeWarning)
    for name in arguments.only:
        fuzz(name, 60 * arguments.minutes)
        print("{}: {:.0f} inputs, {:.0f} read, {:.0f} faults, {:.0f} s".format(name, *counts(name)))
