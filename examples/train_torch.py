"""Train a small PyTorch network to tell rings from crosses, on batches from sporeform."""

import numpy as np
import torch
from torch import nn

import sporeform.dataset as ds
from sporeform import vision


def drawings(count):
    """Return noisy 20 by 20 pictures, and their labels."""
    rng = np.random.default_rng(0)
    y, x = np.mgrid[-10:10, -10:10]
    shapes = np.array([abs(np.hypot(y, x) - 6) < 1, np.minimum(abs(y), abs(x)) < 1])
    labels = rng.integers(0, 2, count)
    images = 150 * shapes[labels] + rng.integers(0, 100, (count, 20, 20))
    return {"image": images[..., None].astype(np.uint8), "label": labels}


def main():
    torch.manual_seed(0)
    ops = [vision.RandomCrop(16), vision.RandomHorizontalFlip(), vision.ToTensor()]
    batches = ds.NumpySlicesDataset(drawings(512)).map(ops, "image").batch(32).to_torch()

    network = nn.Sequential(
        nn.Conv2d(1, 8, 5), nn.ReLU(), nn.AdaptiveMaxPool2d(2), nn.Flatten(), nn.Linear(32, 2)
    )
    optimizer = torch.optim.SGD(network.parameters(), lr=0.05, momentum=0.9)
    for epoch in range(4):
        total = 0.0
        for images, labels in batches:
            loss = nn.functional.cross_entropy(network(images), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item()
        print(f"epoch {epoch}: loss {total / len(batches):.4f}")


if __name__ == "__main__":
    main()
