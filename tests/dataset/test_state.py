import itertools
import json
import subprocess
import sys

import numpy as np
import pytest
from pipelines import Logged, firsts, iterate, numbers, rows

import sporeform.dataset as ds
from sporeform import vision
from sporeform.core import seeding

IMAGES = np.arange(20 * 16, dtype=np.uint16).reshape(20, 4, 4)

PIPELINES = {
    "crops": lambda w: ds.NumpySlicesDataset(IMAGES).map(vision.RandomCrop(2), None, None, None, w),
    "processes": lambda w: ds.GeneratorDataset(Logged(20), "x", num_parallel_workers=w).batch(3),
    "stream": lambda w: ds.GeneratorDataset(lambda: range(20), "x").shuffle(5).repeat(2).batch(3),
    "filter": lambda w: (numbers(shuffle=True) + numbers()).filter(lambda x: x % 3, None, w),
    "shard": lambda w: numbers(20, shuffle=True, num_shards=2, shard_id=1).cache(),
    "info": lambda w: numbers().batch(2, False, w, lambda x, i: np.array(x) + i.get_epoch_num()),
}


def resumed(data, state):
    iterator = iterate(data)
    iterator.load_state_dict(json.loads(json.dumps(state)))
    return iterator


@pytest.mark.parametrize("name", PIPELINES)
@pytest.mark.parametrize(("seed", "epochs", "taken"), [(3, 1, 2), (None, 1, 3), (None, 0, 0)])
def test_a_state_gives_exactly_the_remaining_rows_and_epochs(name, seed, epochs, taken):
    seeding.set_seed(seed)
    old = iterate(PIPELINES[name](1))
    for _ in range(epochs):
        rows(old)
    rows(itertools.islice(old, taken))
    state, expected = old.state_dict(), [rows(old), rows(old)]
    seeding.set_seed(99)
    new = resumed(PIPELINES[name](2), state)
    assert new.state_dict() == state
    assert [rows(new), rows(new)] == expected


def test_seeded_functions_resume_with_their_global_draws():
    def make():
        data = ds.GeneratorDataset(lambda: np.random.permutation(9), "x")
        return data.map(lambda x: x + np.random.rand())

    old = iterate(make())
    rows(old), next(old)
    assert rows(resumed(make(), old.state_dict())) == rows(old)


def test_skipped_rows_are_not_read():
    def make(source):
        data = ds.GeneratorDataset(source, "x").map(abs, num_parallel_workers=1)
        return data.shuffle(8).padded_batch(4, pad_info={})

    old, source = iterate(make(Logged(40))), Logged(40)
    rows(itertools.islice(old, 7))
    assert sum(firsts(resumed(make(source), old.state_dict())), []) == source.read
    assert len(source.read) == 12


def test_a_state_after_the_last_row_ends_that_epoch_first():
    old = iterate(numbers(2))
    next(old), next(old)
    new = resumed(numbers(2), old.state_dict())
    assert [firsts(new), firsts(new)] == [[], [0, 1]]


def test_a_failed_iterator_resumes_at_the_failing_row():
    iterator = iterate(ds.GeneratorDataset(source := Logged(5, [3]), "x", shuffle=False))
    with pytest.raises(RuntimeError):
        rows(iterator)
    source.bad = ()
    iterator.load_state_dict(iterator.state_dict())
    assert firsts(iterator) == [3, 4]


def test_resuming_in_a_new_process():
    pipeline = "ds.NumpySlicesDataset(list(range(9))).map(lambda x: -x).batch(2)"
    seeding.set_seed(None)
    old = iterate(eval(pipeline, {"ds": ds}))
    next(old)
    script = (
        f"import sporeform.dataset as ds; it = {pipeline}.create_tuple_iterator(output_numpy=True);"
        f"it.load_state_dict({old.state_dict()}); print([x.tolist() for x, in it])"
    )
    assert json.loads(subprocess.check_output([sys.executable, "-c", script])) == firsts(old)


def sample_pipeline(size=2, count=20, **options):
    return ds.NumpySlicesDataset(IMAGES[:count], **options).map(vision.RandomCrop(size)).batch(4)


#: As version 1 wrote it. Later releases must read it, or say that they cannot.
SAMPLE = (
    '{"version": 1, "pipeline": "4631963721df595b", '
    '"seed": 7, "key": 0, "epoch": 1, "finished": 1, "rows": 3}'
)


def test_the_stored_sample_of_version_1():
    iterator = resumed(sample_pipeline(), json.loads(SAMPLE))
    assert [np.array(batch)[:, 0, 0].tolist() for batch in firsts(iterator)] == [
        [112, 41, 306, 193],
        [21, 68, 0, 261],
    ]


@pytest.mark.parametrize(
    "other",
    [
        lambda: sample_pipeline(size=3),
        lambda: sample_pipeline(count=19),
        lambda: sample_pipeline(shuffle=False),
        lambda: sample_pipeline(num_samples=8),
        lambda: sample_pipeline().repeat(2),
    ],
)
def test_a_state_from_another_pipeline_is_refused(other):
    with pytest.raises(ValueError, match="another pipeline"):
        resumed(other(), json.loads(SAMPLE))


@pytest.mark.parametrize(
    ("change", "message"), [({"version": 2}, "version 1, got 2"), ({"rows": -1}, "rows must be")]
)
def test_a_state_that_cannot_be_read_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        resumed(sample_pipeline(), json.loads(SAMPLE) | change)
