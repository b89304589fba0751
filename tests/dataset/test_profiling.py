import time

import numpy as np
from pipelines import firsts, numbers

import sporeform.dataset as ds
from sporeform import vision

IMAGES = np.zeros((8, 16, 16, 3), np.uint8)


def profile(data, capsys, *arguments):
    data.profile(*arguments)
    head, _, *lines, bottleneck = capsys.readouterr().out.splitlines()
    return head, [line.split("%")[1].strip() for line in lines], bottleneck


def test_fused_ops_share_a_line_and_a_slow_function_is_the_bottleneck(capsys):
    def dawdle(image):
        time.sleep(0.02)
        return image

    ops = [vision.CenterCrop(12), vision.HorizontalFlip(), dawdle, vision.Rescale(2, 0)]
    data = ds.GeneratorDataset(list(IMAGES), "image").map([*ops, vision.HWC2CHW()]).batch(4)
    head, stages, bottleneck = profile(data, capsys)
    assert head.startswith("Timed 2 × batch")
    assert stages == [
        "GeneratorDataset",
        "CenterCrop + HorizontalFlip (fused)",
        "dawdle",
        "Rescale + HWC2CHW + batch (fused)",
    ]
    assert bottleneck == "Bottleneck: dawdle"


def test_every_stage_has_a_line_and_endless_data_ends(capsys):
    data = (numbers().cache() + numbers()).zip(numbers(name="y")).filter(lambda x, y: x > 2)
    data = data.skip_errors(1).repeat().padded_batch(2, pad_info={})
    labels = " ".join(profile(data, capsys, 0.02)[1])
    assert all(
        name in labels
        for name in ["cache", "concat", "zip", "filter", "skip_errors", "repeat", "batch"]
    )


def test_profiling_uses_up_no_epoch_or_draw(capsys):
    def run(look):
        ds.config.set_seed(1)
        data = numbers(shuffle=True).map(lambda x: x + np.random.rand())
        if look:
            data.profile()
        return firsts(data), np.random.rand()

    assert run(True) == run(False)


def test_an_empty_dataset(capsys):
    numbers().skip(10).profile()
    assert capsys.readouterr().out == "The dataset has no rows.\n"
