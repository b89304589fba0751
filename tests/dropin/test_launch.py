import scripts


def run(folder, source, *arguments, status=0):
    (folder / "job").mkdir()
    (folder / "job/helper.py").write_text("NAME = 'helper'")
    (folder / "job/train.py").write_text(source)
    command = ["-m", "sporeform", "run", "job/train.py", *arguments]
    return scripts.python(*command, cwd=folder, status=status, PYTHONSAFEPATH="")


def test_the_script_gets_its_arguments_its_folder_and_our_datasets(tmp_path):
    source = (
        "import sys, helper\n"
        "assert 'numpy' not in sys.modules\n"
        "import mindspore.dataset as ds\n"
        "print(__name__, helper.NAME, ds.__name__, *sys.argv[1:])"
    )
    done = run(tmp_path, source, "--help", "--", "-x", "1")
    assert done.stdout == "__main__ helper sporeform.dataset --help -- -x 1\n"


def test_the_exit_status_is_the_scripts(tmp_path):
    run(tmp_path, "raise SystemExit(7)", status=7)


def test_a_failure_keeps_its_traceback(tmp_path):
    done = run(tmp_path, "\nraise ValueError('no data')", status=1)
    assert 'train.py", line 2' in done.stderr and "ValueError: no data" in done.stderr


def test_a_missing_script_is_named():
    done = scripts.python("-m", "sporeform", "run", "absent.py", status=1)
    assert done.stderr == "sporeform: there is no script absent.py\n"
