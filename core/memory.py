"""How much memory this process may use."""

import os
from contextlib import suppress
from pathlib import Path


def memory_bytes(root: Path = Path("/")) -> int:
    """Return the machine's memory, or the lowest limit on this process's control groups."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_bytes().splitlines():
            _, controllers, group = os.fsdecode(line).split(":", 2)
            if controllers not in ("", "memory"):
                continue
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            path = Path(group.lstrip("/"))
            for folder in (path, *path.parents):
                # A container sees only some of these folders, and "max" means no limit.
                with suppress(OSError, ValueError):
                    file = root / "sys/fs/cgroup" / controllers / folder / name
                    limits.append(int(file.read_bytes()))
    return min(limits)
