"""What PyTorch's spawned processes run, which they must be able to import."""

import json
from pathlib import Path

import numpy as np
import torch
from torch import distributed
from torch.utils.data import DataLoader

import sporeform.dataset as ds
from sporeform import vision
from sporeform.core import seeding

RAMP = np.arange(200 * 200, dtype=np.int32).reshape(200, 200)
CROP = vision.RandomCrop(1)
# Scripts seed and call ops at their top level, which each spawned worker runs again.
ds.config.set_seed(1)
CROP(RAMP)


class Crops(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return np.array([CROP(torch.from_numpy(RAMP)).item() for _ in range(3)])


def numbers(count, **options):
    return ds.NumpySlicesDataset({"x": np.arange(count)}, **options)


def epoch(rows):
    return [row[0].tolist() for row in rows]


def loader(data, workers, start="fork", **options):
    return DataLoader(data, None, num_workers=workers, multiprocessing_context=start, **options)


def run_rank(rank, folder):
    """Join a group of two, and write down two epochs of each pipeline."""
    early = numbers(21).batch(4).to_torch()
    distributed.init_process_group("gloo", f"file://{folder}/group", rank=rank, world_size=2)
    torch.manual_seed(rank)
    seeding.set_seed(None)
    pipelines = {
        "early": early,
        "unseeded": numbers(21).batch(4).to_torch(),
        "workers": loader(numbers(21).batch(4).to_torch(), 2),
        "sharded": loader(numbers(21, num_shards=2, shard_id=rank).batch(4).to_torch(), 2),
        "filtered": numbers(30).filter(lambda x: x < 21).batch(4).to_torch(),
        "whole": numbers(21).batch(4).to_torch(shard=False),
    }
    if rank:
        spawned = loader(numbers(21).batch(4).to_torch(), 1, "spawn", persistent_workers=True)
    pipelines["spawned"] = spawned if rank else numbers(21).batch(4).to_torch()
    found = {name: [len(rows), epoch(rows), epoch(rows)] for name, rows in pipelines.items()}
    Path(folder, f"{rank}.json").write_text(json.dumps(found))
    distributed.destroy_process_group()
