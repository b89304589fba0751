"""Faults from outside end in a right result or a clear error, and leave nothing behind."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import scripts
import tfrecord_cases
from pipelines import firsts, iterate, numbers, rows

import sporeform
from sporeform import dataset as ds
from sporeform import text, vision
from sporeform.mindrecord import FileWriter
from sporeform.vision import _quiet

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks, and looks into /proc")
FORKED = {"num_parallel_workers": 2, "python_multiprocessing": True}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_lines(path):
    path.write_text("x\n1\n")


@pytest.mark.parametrize(
    ("source", "write"),
    [
        (ds.TextFileDataset, write_lines),
        (ds.CSVDataset, write_lines),
        (ds.TFRecordDataset, lambda path: tfrecord_cases.write(path, [tfrecord_cases.row(0)])),
        (ds.MindDataset, lambda path: numbers(2).save(str(path))),
    ],
)
def test_a_file_that_vanishes_after_it_was_listed_is_named(source, write):
    for name in "first", "second":
        write(Path(name))
    data = source(["first", "second"], shuffle=False)
    data.get_col_names()
    os.remove("second")
    with pytest.raises(RuntimeError, match="second.*No such file"):
        rows(data)


@contextlib.contextmanager
def full_disk(room):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def save_model(name):
    vocab = text.SentencePieceVocab()
    vocab._model = bytes(1000)
    text.SentencePieceVocab.save_model(vocab, ".", name)


def save_records(name):
    writer = FileWriter(name, overwrite=True)
    writer.add_schema({"x": {"type": "int32"}})
    writer.write_raw_data([{"x": 1}])
    writer.commit()


@pytest.mark.parametrize(
    "write", [save_model, save_records, lambda name: sporeform.save(vision.Resize(1), name)]
)
def test_a_full_disk_keeps_the_old_file_and_leaves_no_other(write):
    Path("old").write_bytes(b"before")
    with full_disk(100), pytest.raises(RuntimeError, match="cannot write.*too large") as caught:
        write("old")
    assert "old" in str(caught.value)
    assert os.listdir() == ["old"] and Path("old").read_bytes() == b"before"


def test_worker_processes_need_no_room_in_dev_shm_or_in_any_file():
    data = ds.GeneratorDataset(list(np.ones((4, 1 << 18))), "x", **FORKED)
    with full_disk(0):
        assert [row.sum() for (row,) in iterate(data)] == [1 << 18] * 4


def test_workers_that_fork_beside_busy_threads_find_no_lock_held():
    class Slow(str):
        """Keeps a thread inside the property that compiles a pattern."""

        def startswith(self, *arguments):
            inside.set()
            return leave.wait(30) and super().startswith(*arguments)

    def work(x):
        signal.alarm(20)
        with _quiet.opencv:
            return text.RegexReplace("a", "b")("a")

    inside, leave = threading.Event(), threading.Event()
    thread = threading.Thread(target=text.RegexReplace(Slow("a"), ""), args=["a"])
    thread.start()
    try:
        assert inside.wait(30)
        with _quiet.opencv._lock:
            assert firsts(numbers(2).map(work, **FORKED)) == ["b", "b"]
    finally:
        leave.set()
        thread.join()


def test_workers_do_not_fork_in_the_middle_of_an_import():
    script = """
        import signal, sys, threading, time, sporeform.dataset as ds
        from sporeform.core import libs

        class Slow:
            def find_spec(self, name, *rest):
                if name.startswith("msgpack.") and not inside.is_set():
                    inside.set()
                    time.sleep(0.2)

        def work(x):
            signal.alarm(20)
            return len(libs.msgpack.packb(int(x)))

        inside = threading.Event()
        sys.meta_path.insert(0, Slow())
        threading.Thread(target=lambda: libs.msgpack).start()
        inside.wait()
        data = ds.NumpySlicesDataset([1, 2]).map(work, None, None, None, 2, True)
        print([int(x) for (x,) in data])
    """
    assert scripts.code(script).stdout == "[1, 1]\n"


def test_a_forked_process_can_start_iterators_but_not_continue_one():
    script = """
        import os, sporeform.dataset as ds
        data = ds.NumpySlicesDataset(list(range(50_000)), shuffle=False).map(abs)
        live = iter(data)
        next(live)
        if not os.fork():
            try:
                list(live)
            except RuntimeError as error:
                print(error)
            raise SystemExit(len(list(data.take(3))))
        print(os.waitstatus_to_exitcode(os.wait()[1]), next(live)[0])
    """
    refusal, results = scripts.code(script).stdout.splitlines()
    assert "cannot go on in a forked process" in refusal and results == "3 1"


def test_ctrl_c_at_the_moment_of_a_fork_does_not_reach_the_worker(monkeypatch):
    def interrupted(fork=os.fork):
        if pid := fork():
            return pid
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            os._exit(1)
        return 0

    monkeypatch.setattr(os, "fork", interrupted)
    assert firsts(numbers(2).map(lambda x: x + 1, **FORKED)) == [1, 2]


LIVE = """
import os, signal, sys, threading, time, sporeform.dataset as ds

def stuck(x):
    os.write(1, b"started\\n")
    os.write(writing, b".")
    time.sleep(60)

signal.signal(signal.SIGINT, signal.default_int_handler)
reading, writing = os.pipe()
iterator = iter(ds.NumpySlicesDataset([0]).map(stuck, None, None, None, 2, True))
if sys.argv[1] == "exit":
    threading.excepthook = id
    threading.Thread(target=next, args=[iterator], daemon=True).start()
    os.read(reading, 1)
else:
    next(iterator)
"""


@pytest.mark.parametrize("ending", ["exit", "SIGINT", "SIGKILL"])
def test_stuck_workers_end_with_their_script(ending):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", LIVE, ending]
    with subprocess.Popen(command, start_new_session=True, **pipes) as script:
        try:
            assert script.stdout.readline() == "started\n"
            if ending == "SIGINT":
                # A terminal sends Ctrl-C to the workers too.
                os.killpg(script.pid, signal.SIGINT)
            elif ending == "SIGKILL":
                script.kill()
            # The pipes stay open for as long as any worker lives.
            errors = script.communicate(timeout=10)[1]
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(script.pid, signal.SIGKILL)
    assert errors.count("KeyboardInterrupt") == 1 if ending == "SIGINT" else not errors
