"""``mindspore.communication``: this process's place in a job, as its launcher states it."""

import os

__all__ = ["get_group_size", "get_rank", "init", "release"]

#: Each launcher's variables for the rank and the size. One that starts others (msrun or torchrun
#: inside a Slurm job) comes before them.
_LAUNCHERS = (
    ("MS_NODE_ID", "MS_WORKER_NUM"),
    ("RANK_ID", "RANK_SIZE"),
    ("RANK", "WORLD_SIZE"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    # SLURM_NTASKS is also set in a batch script, which is a single process.
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
)


def _place() -> tuple[int, int]:
    """Return the rank and the size. Guessing rank 0 would give every process the same shard."""
    stated = [names for names in _LAUNCHERS if os.environ.get(names[1])]
    if not stated:
        return 0, 1
    names = next((names for names in stated if os.environ.get(names[0])), stated[0])
    rank, size = (os.environ.get(name, "") for name in names)
    if size == "1" and not rank:
        return 0, 1
    if not (rank.isdecimal() and size.isdecimal() and int(rank) < int(size)):
        raise RuntimeError(
            f"communication: {names[0]} must be a whole number below {names[1]}, "
            f"got {rank!r} and {size!r}"
        )
    return int(rank), int(size)


def init(backend_name: str | None = None) -> None:
    """Check the launcher's variables. No connection is made."""
    _place()


def release() -> None:
    """Do nothing, since `init` made no connection."""


def get_rank(group: str | None = None) -> int:
    """Return this process's number in the job; 0 without a launcher."""
    return _place()[0]


def get_group_size(group: str | None = None) -> int:
    """Return the number of processes in the job; 1 without a launcher."""
    return _place()[1]
