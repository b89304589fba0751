"""Write files out of sight, and put them in place only when all of them are whole."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Sequence


def _discard(folder: str, process: int) -> None:
    if os.getpid() == process:
        shutil.rmtree(folder, ignore_errors=True)


def _flush(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Staging:
    """A hidden folder beside `targets`, which share a folder. Dropping it deletes the drafts."""

    def __init__(self, targets: Sequence[str]) -> None:
        self._targets = targets
        folder, name = os.path.split(targets[0])
        self._folder = tempfile.mkdtemp(".partial", f".{name[:100]}.", folder)
        #: Deletes the drafts, unless they are being published.
        self.discard = weakref.finalize(self, _discard, self._folder, os.getpid())

    def draft(self, target: str) -> str:
        """Return where to write what will become `target`."""
        return os.path.join(self._folder, os.path.basename(target))

    def publish(self) -> None:
        """Replace the targets with their drafts.

        Old and new files are never in place together: the other old files step aside, one rename
        replaces the first file, and the other new files follow. An exception undoes this before
        that rename, and completes it after. If the process is killed instead, the hidden folder
        holds the files that complete the set.
        """
        first, *others = self._targets
        for target in self._targets:
            _flush(self.draft(target))
        self.discard.detach()
        try:
            for target in filter(os.path.lexists, others):
                os.replace(target, f"{self.draft(target)}.old")
            os.replace(self.draft(first), first)
            self._bring_in(others, "")
        finally:
            self._bring_in(others, ".old" if os.path.exists(self.draft(first)) else "")
            _flush(os.path.dirname(first))
            shutil.rmtree(self._folder)

    def _bring_in(self, targets: Sequence[str], suffix: str) -> None:
        for target in targets:
            if os.path.lexists(self.draft(target) + suffix):
                os.replace(self.draft(target) + suffix, target)
