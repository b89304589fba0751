import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image

import sporeform
from sporeform import audio, cli, text, transforms, vision
from sporeform.cli import text_job
from sporeform.core import isa

PIXELS = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
TONE = (np.sin(np.arange(8000) * [[0.1], [0.2]]) / 2).astype(np.float32)
VOCAB = text.Vocab.from_list(["spores", "drift", "孢子"])
ENCODE = transforms.Compose([text.WhitespaceTokenizer(), text.Lookup(VOCAB)])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in/deep").mkdir(parents=True)
    for name in ("a.png", "b.JPG", "deep/c.bmp", "deep/d.webp"):
        Image.fromarray(PIXELS).save(f"in/{name}")
    Path("in/.DS_Store").write_bytes(b"?")
    Path("clips").mkdir()
    soundfile.write("clips/a.wav", TONE.T, 16000, "FLOAT")
    soundfile.write("clips/b.flac", TONE[0], 16000, "PCM_24")
    Path("lines.txt").write_bytes("\ufeffspores drift\r\n\r\n孢子".encode())


@pytest.fixture
def command(capsys):
    def run(name, op, *words, status=0):
        sporeform.save(op, "op.json")
        assert cli.main([name, "op.json", *words]) == status, capsys.readouterr()
        return capsys.readouterr()

    return run


def contents(folder):
    found = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def test_pictures_keep_their_names_and_formats(command):
    Path("in/notes.txt").touch()
    before = contents("in")
    said = command("apply", vision.Resize(12), "in", "out").out
    assert "1 file(s) of other kinds" in said and "4 file(s) written" in said
    formats = {}
    for name in contents("out"):
        with Image.open(f"out/{name}") as image:
            formats[name] = image.format
            assert image.size == (16, 12)
    assert formats == {"a.png": "PNG", "b.JPG": "JPEG", "deep/c.bmp": "BMP", "deep/d.webp": "WEBP"}
    np.testing.assert_array_equal(vision.read_image("out/a.png"), vision.Resize(12)(PIXELS))
    assert contents("in") == before


@pytest.mark.parametrize(
    "op",
    [
        vision.ToTensor(),
        transforms.Compose([vision.Decode(), vision.ToTensor()]),
        transforms.Compose([vision.ToPIL(), vision.ToTensor()]),
        transforms.Pipeline().add("image", vision.ToTensor()),
    ],
)
def test_other_results_are_arrays(command, op):
    os.remove("in/deep/d.webp")
    command("apply", op, "in", "out")
    np.testing.assert_array_equal(np.load("out/a.png.npy"), vision.ToTensor()(PIXELS), strict=True)
    command("preview", op, "in/a.png")


def test_a_terminal_gets_a_progress_bar(command, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "4/4" in command("apply", vision.Invert(), "in", "out").err


def test_several_results_share_an_archive(command):
    command("apply", vision.FiveCrop(8), "in", "out")
    with np.load("out/a.png.npz") as crops:
        np.testing.assert_array_equal(crops["arr_0"], PIXELS[:8, :8])


def test_a_chosen_format_is_added_to_the_name_and_must_fit(command):
    command("apply", vision.Invert(), "in", "out", "--format", "png")
    assert set(contents("out")) == {"a.png", "b.JPG.png", "deep/c.bmp.png", "deep/d.webp.png"}
    said = command("apply", vision.ToTensor(), "in", "other", "--format", "png", status=1)
    assert "a png file cannot hold this result, which is float32 (3, 24, 32)" in said.err
    shutil.copy("in/a.png", "in/b.JPG.png")
    said = command("apply", vision.Invert(), "in", "out", "--format", "png", status=1)
    assert "would have the name" in said.err


def test_failures_are_listed_and_a_rerun_does_only_what_is_missing(command):
    Path("in/bad.png").write_bytes(Path("in/a.png").read_bytes()[:900])
    said = command("apply", vision.Invert(), "in", "out", status=1)
    assert said.out == "4 file(s) written, 0 done before, 1 failed\n"
    assert said.err.startswith("in/bad.png: ") and said.err.count("\n") == 1
    assert "bad.png" not in contents("out")
    shutil.copy("in/a.png", "in/bad.png")
    said = command("apply", vision.Invert(), "in", "out")
    assert said.out == "1 file(s) written, 4 done before, 0 failed\n"


def test_draws_depend_on_the_seed_and_the_name_alone(command):
    shutil.copy("in/a.png", "in/twin.png")
    for words in (["one", "--workers", "1"], ["all"], ["other", "--seed", "1"]):
        command("apply", vision.RandomCrop(4), "in", *words)
    assert contents("one") == contents("all") != contents("other")
    assert contents("one")["a.png"] != contents("one")["twin.png"]


def test_a_killed_job_leaves_whole_files_and_is_finished_by_a_rerun(command):
    for index in range(100):
        shutil.copy("in/a.png", f"in/{index}.png")
    op = transforms.Compose([vision.RandomCrop(20), vision.Resize(200)])
    command("apply", op, "in", "whole")
    words = [sys.executable, "-m", "sporeform", "apply", "op.json", "in", "out", "--workers", "1"]
    with subprocess.Popen(words) as job:
        while job.poll() is None and not list(Path("out").glob("*.png")):
            time.sleep(0.002)
        job.kill()
    assert contents("out") and contents("out").items() <= contents("whole").items()
    Path("out/.0123456789abcdef").write_bytes(b"half a draft")
    command("apply", op, "in", "out")
    assert contents("out") == contents("whole")
    assert [path.name for path in Path("out").rglob(".*")] == [".sporeform-job"]


def test_another_jobs_results_are_replaced_only_on_request(command):
    command("apply", vision.Resize(12), "in", "out")
    assert "--overwrite" in command("apply", vision.Resize(6), "in", "out", status=1).err
    assert "--overwrite" in command("apply", vision.Resize(6), "in", "clips", status=1).err
    for path in Path("out").rglob("*"):
        os.utime(path, (1, 1))
    command("apply", vision.Resize(6), "in", "out", "--overwrite")
    assert vision.read_image("out/a.png").shape == (6, 8, 3)


def test_links_never_lead_to_an_input_being_replaced(command):
    before = contents("in")
    os.symlink("in", "alias")
    assert "overlap" in command("apply", vision.Invert(), "in", "alias", status=1).err
    os.mkdir("out")
    os.symlink("../in/a.png", "out/a.png")
    os.symlink("../in/deep", "out/deep")
    said = command("apply", vision.Invert(), "in", "out", "--overwrite", status=1)
    assert said.err.count("would replace an input") == 3
    assert contents("in") == before


def test_linked_folders_are_followed_but_not_in_circles(command):
    os.mkdir("top")
    os.symlink("../in", "top/linked")
    os.symlink("..", "in/deep/up")
    assert command("apply", vision.Invert(), "top", "out").out.startswith("4 file(s) written")


def test_waveforms_keep_their_encoding_and_get_the_new_rate(command):
    soundfile.write("clips/c.ogg", TONE.T, 16000)
    op = audio.Resample(16000, 8000)
    command("apply", op, "clips", "out")
    samples, rate = soundfile.read("out/a.wav", dtype="float32")
    np.testing.assert_array_equal(samples.T, op(TONE))
    assert (rate, soundfile.info("out/b.flac").subtype) == (8000, "PCM_24")
    assert soundfile.info("out/c.ogg").frames == 4000


@pytest.mark.parametrize("op", [audio.Spectrogram(), audio.SpectralCentroid(16000)])
def test_audio_features_are_arrays(command, op):
    command("apply", op, "clips", "out")
    np.testing.assert_array_equal(np.load("out/a.wav.npy"), op(TONE), strict=True)


def test_clips_at_another_rate_or_damaged_are_failures(command):
    Path("clips/c.wav").write_bytes(b"<html>")
    said = command("apply", audio.Resample(44100, 8000), "clips", "out", status=1).err
    assert "clips/a.wav: Resample is set for 44100 Hz, but gets 16000 Hz" in said
    assert "clips/c.wav: cannot read it as audio" in said


def test_audio_without_soundfile_says_what_to_install(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "soundfile", None)
    said = command("apply", audio.Gain(), "clips", "out", status=1).err
    assert said == "sporeform: reading audio needs soundfile: run pip install 'sporeform[audio]'\n"


def results(path):
    return list(map(json.loads, Path(path).read_bytes().splitlines()))


def test_each_line_that_is_not_blank_gives_a_line_of_json(command):
    command("apply", text.WhitespaceTokenizer(), "lines.txt", "out.jsonl")
    assert results("out.jsonl") == [["spores", "drift"], ["孢子"]]
    assert not list(Path().glob(".*"))


def test_interrupted_text_is_finished_with_its_failures_remembered(command, monkeypatch):
    Path("lines.txt").write_text("spores\nmoss\n" + "drift spores\n" * 50)
    monkeypatch.setattr(text_job, "_TEXT_BLOCK_BYTES", 64)

    def interrupt(path):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(text_job, "whole_file", interrupt)
        command("apply", ENCODE, "lines.txt", "ids.jsonl", status=130)
    assert not Path("ids.jsonl").exists()
    said = command("apply", ENCODE, "lines.txt", "ids.jsonl", status=1)
    assert said.out == "0 line(s) written, 51 done before, 1 failed\n"
    assert said.err.startswith("lines.txt, line 2: Lookup")
    assert results("ids.jsonl") == [[0], None] + [[1, 0]] * 50


@pytest.mark.parametrize(
    ("op", "sample"),
    [
        (vision.RandomCrop(8), "in/a.png"),
        (audio.Spectrogram(), "clips/a.wav"),
        (ENCODE, "lines.txt"),
    ],
)
def test_preview_draws_a_sheet(command, op, sample):
    assert command("preview", op, sample, "sheet.png").out == "Saved sheet.png\n"
    assert vision.read_image("sheet.png").std() > 0


TWO_ARRAYS = transforms.Pipeline(vision.Invert()).add(1, transforms.OneHot(2))


@pytest.mark.parametrize(
    ("op", "words", "message"),
    [
        (vision.Invert(), "apply absent out", "absent does not exist"),
        (vision.Invert(), "apply in in", "overlap"),
        (vision.Invert(), "apply in in/out", "overlap"),
        (vision.Invert(), "apply in . --overwrite", "overlap"),
        (vision.Invert(), "apply in lines.txt", "must be a folder"),
        (vision.Invert(), "apply clips out", "holds no file ending in .bmp"),
        (vision.Invert(), "apply lines.txt out", "must be a folder"),
        (TWO_ARRAYS, "apply in out", "a file is one"),
        (ENCODE, "apply in out", "must be a file"),
        (ENCODE, "apply lines.txt lines.txt --overwrite", "must not be an input"),
        (ENCODE, "apply lines.txt in/a.png", "exists already"),
        (ENCODE, "apply in/a.png out", "line 1: byte 0x89 is not UTF-8"),
        (vision.Invert(), "preview in/a.png in/a.png", "would replace the sample"),
        (vision.Invert(), "preview absent.png", "absent.png"),
        (vision.Invert(), "preview clips/a.wav", "the pipeline takes .bmp"),
        (vision.RandomCrop(99), "preview in/a.png", "RandomCrop"),
    ],
)
def test_a_mistake_gives_one_line_and_changes_nothing(command, op, words, message):
    sporeform.save(op, "op.json")
    before, (name, *rest) = contents("."), words.split()
    said = command(name, op, *rest, status=1).err
    assert message in said and said.count("\n") == 1
    assert contents(".") == before


@pytest.mark.parametrize("words", ["", "aply", "apply op.json", "apply a b c --quality 0"])
def test_wrong_usage_gives_one_line(capsys, words):
    with pytest.raises(SystemExit, match="2"):
        cli.main(words.split())
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize("name", ["", "apply", "preview", "info", "demo", "run", "check"])
def test_help_has_examples(capsys, name):
    with pytest.raises(SystemExit, match="0"):
        cli.main([*name.split(), "--help"])
    assert f"  sporeform {name}" in capsys.readouterr().out.partition("examples:")[2]


def test_info_names_versions_and_the_cpu_variant(capsys):
    assert cli.main(["info"]) == 0
    facts = {line[:24].strip(): line[24:] for line in capsys.readouterr().out.splitlines()}
    assert facts["numpy"] == np.__version__
    assert facts["CPU variant"].startswith(isa.LEVEL)
