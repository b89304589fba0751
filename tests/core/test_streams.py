import numpy as np
import pytest
from scipy import stats

from sporeform.core.streams import Stream, Streams


def test_a_fork_does_not_depend_on_earlier_draws():
    used = Stream(3)
    used.uniform()
    assert used.fork(9).uniform() == Stream(3).fork(9).uniform() != Stream(3).fork(8).uniform()


def test_spawned_streams_differ():
    rng = Stream(0)
    assert len({rng.spawn().key for _ in range(1000)}) == 1000


@pytest.mark.parametrize(("draw", "law"), [(Stream.uniform, "uniform"), (Stream.normal, "norm")])
def test_draws_follow_their_law_along_a_stream_and_across_neighbouring_keys(draw, law):
    rng = Stream(1)
    assert stats.kstest([draw(rng) for _ in range(20_000)], law).pvalue > 0.001
    assert stats.kstest([draw(Stream(0).fork(i)) for i in range(20_000)], law).pvalue > 0.001


@pytest.mark.parametrize("alpha", [0.2, 1, 7.5])
def test_beta_draws_follow_their_law(alpha):
    rng = Stream(1)
    draws = [rng.beta(alpha) for _ in range(20_000)]
    assert stats.kstest(draws, "beta", (alpha, alpha)).pvalue > 0.001


def test_integers_include_both_ends():
    rng = Stream(2)
    assert {rng.integer(-1, 2) for _ in range(200)} == {-1, 0, 1, 2}


def test_all_permutations_are_equally_likely():
    rng = Stream(4)
    _, counts = np.unique([rng.permutation(4) for _ in range(12_000)], axis=0, return_counts=True)
    assert len(counts) == 24
    assert stats.chisquare(counts).pvalue > 0.001


def test_bulk_draws_equal_each_rows_own():
    bulk = Streams(np.arange(50, dtype=np.uint64)).fork(7)
    drawn = zip(bulk.integer(0, 99).tolist(), bulk.chance(0.3).tolist(), strict=True)
    assert list(drawn) == [(rng.integer(0, 99), rng.chance(0.3)) for rng in bulk.split()]


def test_a_row_drawn_twice_gets_two_keys():
    assert len(set(Stream(0).row_keys(np.array([5, 5, 5]), 0))) == 3
