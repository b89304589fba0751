"""Make masked log-mel features from clips of any length, as a script for MindSpore 1.x does.

    python examples/audio_features.py

A launcher that sets RANK_ID and RANK_SIZE gives each process its own shard.
"""

import mindspore.dataset as de
import mindspore.dataset.audio.transforms as audio
import numpy as np
from mindspore import context
from mindspore.communication.management import get_group_size, get_rank, init
from mindspore.dataset.audio.utils import ScaleType

SAMPLE_RATE = 16000


class Tones:
    """Stands for a corpus: clip number i is a tone of 0.5 + i / 10 seconds."""

    def __len__(self):
        return 8

    def __getitem__(self, index):
        time = np.arange(SAMPLE_RATE * (5 + index) // 10) / SAMPLE_RATE
        return np.sin(2 * np.pi * 220 * (1 + index) * time).astype(np.float32), index


def create_dataset(batch_size, rank, group_size):
    dataset = de.GeneratorDataset(
        Tones(), ["waveform", "label"], shuffle=False, num_shards=group_size, shard_id=rank
    )
    features = [
        audio.HighpassBiquad(SAMPLE_RATE, 60.0),
        audio.Spectrogram(n_fft=400, hop_length=160),
        audio.MelScale(n_mels=40, sample_rate=SAMPLE_RATE, n_stft=201),
        audio.AmplitudeToDB(ScaleType.POWER, top_db=80.0),
        audio.FrequencyMasking(iid_masks=True, freq_mask_param=8),
    ]
    dataset = dataset.map(features, ["waveform"], ["mel"], column_order=["mel", "label"])
    return dataset.batch(batch_size, pad_info={"mel": ([40, None], -80.0)})


if __name__ == "__main__":
    context.set_context(mode=context.GRAPH_MODE, device_target="CPU")
    init()
    de.config.set_seed(1)
    for mel, label in create_dataset(4, get_rank(), get_group_size()):
        print(mel.shape, mel.dtype, label.asnumpy())
