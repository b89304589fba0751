"""Run the old-style scripts in examples/, which import nothing but ``mindspore``."""

from pathlib import Path

import scripts

EXAMPLES = Path(__file__).parent.parent / "examples"


def lines(name, **variables):
    return scripts.python(EXAMPLES / name, **variables).stdout.splitlines()


def test_the_image_script_gives_training_batches():
    assert lines("image_records.py") == ["(8, 3, 224, 224) Float32 Int32"] * 2


def test_the_text_script_marks_cuts_and_pads_sentences():
    assert lines("text_bert.py")[:2] == [
        "6 [CLS] spores drift far . [SEP] [PAD] [PAD] [PAD] [PAD]",
        "10 [CLS] some spores wait for years , then grow [SEP]",
    ]


def test_the_audio_script_pads_its_own_shard():
    # The last clip lasts 1.2 seconds, at 100 frames a second.
    shard = lines("audio_features.py", RANK_ID="1", RANK_SIZE="2")
    assert shard == ["(4, 40, 121) Float32 [1 3 5 7]"]
