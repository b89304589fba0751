import numpy as np
import pytest
from PIL import Image

import sporeform
from sporeform import audio, panels, text, transforms, vision

BLACK = np.zeros((56, 56, 3), np.uint8)


@pytest.fixture
def drawn(monkeypatch):
    """Collect the panels of a preview, with their titles."""
    found, sheet = [], panels.sheet
    monkeypatch.setattr(panels, "sheet", lambda titled: sheet(found.extend(titled) or titled))
    return found


def test_a_random_op_gets_several_outcomes_and_another_one(drawn):
    sporeform.preview(vision.RandomCrop(8), BLACK, count=3)
    sporeform.preview(vision.Invert(), BLACK)
    titles = ["input", "outcome 1", "outcome 2", "outcome 3", "input", "outcome 1"]
    assert [title for title, _ in drawn] == titles
    assert drawn[-1][1].getpixel((9, 9)) == (255, 255, 255)


def test_labels_are_drawn_where_the_op_moved_them(drawn):
    mask = np.zeros((56, 56), np.uint8)
    mask[:10, :10] = 1
    joint = vision.Joint([vision.HorizontalFlip()], box_format="xyxy")
    sporeform.preview(joint, (BLACK, mask, [[0, 20, 10, 30]], [[5, 50]]))
    after = drawn[1][1]
    assert after.getpixel((210, 10)) == (127, 32, 64)
    assert after.getpixel((184, 100)) == after.getpixel((202, 202)) == (255, 255, 255)
    assert not np.asarray(after)[:, :170].any()


def test_normalised_planes_show_as_a_picture(drawn):
    red = BLACK + np.uint8([255, 0, 0])
    ops = transforms.Compose([vision.Normalize([99], [9]), vision.HWC2CHW()])
    sporeform.preview(ops, red)
    assert drawn[1][1].getcolors() == [(224 * 224, (255, 0, 0))]


def test_a_tone_shows_as_a_wave_and_then_as_one_bright_row(drawn):
    tone = np.sin(np.arange(8000) * np.pi / 4, dtype=np.float32) / 2
    sporeform.preview(audio.Spectrogram(), tone)
    wave, spectrogram = (np.asarray(panel).sum(axis=2)[:, 200] for _, panel in drawn)
    assert np.flatnonzero(wave < 500)[[0, -1]] == pytest.approx([37, 112], abs=1)
    assert spectrogram.argmax() == pytest.approx(150 * 3 / 4, abs=2)


def test_tokens_wrap_and_the_sheet_is_saved(drawn, tmp_path):
    sheet = sporeform.preview(text.WhitespaceTokenizer(), "天 word " * 50, tmp_path / "a.PNG")
    assert drawn[1][1].info["caption"] == "str (100,)"
    assert drawn[1][1].height > 4 * drawn[0][1].height
    with Image.open(tmp_path / "a.PNG") as saved:
        np.testing.assert_array_equal(saved, sheet)


def test_an_unknown_ending_is_refused(tmp_path):
    with pytest.raises(ValueError, match="preview: path must end in .png"):
        sporeform.preview(vision.Invert(), BLACK, tmp_path / "a.txt")
