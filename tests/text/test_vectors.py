import numpy as np
import pytest

from sporeform import text


@pytest.mark.parametrize("windows", [False, True])
def test_blank_lines_and_trailing_spaces_are_no_data(write, windows):
    path = write("a 1 2 \n\nb 3 4\n\n", "glove.840B.300d.txt", windows)
    assert text.ToVectors(text.GloVe.from_file(path))(["a", "b"]).tolist() == [[1, 2], [3, 4]]


def test_values_are_rounded_correctly_across_many_blocks(write):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(4000, 30)) * 10.0 ** rng.integers(-30, 30, (4000, 30))
    rows = [[f"{value:.{3 + i % 16}g}" for value in row] for i, row in enumerate(values.tolist())]
    path = write("".join(f"w{i} {' '.join(row)}\n" for i, row in enumerate(rows)))
    found = text.ToVectors(text.Vectors.from_file(path))([f"w{i}" for i in range(4000)])
    np.testing.assert_array_equal(found, np.array(rows, float).astype(np.float32), strict=True)


def test_max_vectors_counts_rows_after_the_header(write):
    vectors = text.FastText.from_file(write("9 2\na 1 2\na 3 4\nb 5 6\nbad\n", "a.vec"), 2)
    assert text.ToVectors(vectors)([["a"], ["b"]]).tolist() == [[1, 2], [0, 0]]


@pytest.mark.parametrize("row", ["a 1 x", "a 1", "a 1 2 3", "a 1,5 2", "a", "a 1 1e99", "a\t1\t2"])
def test_malformed_row_names_its_line(write, row):
    with pytest.raises(RuntimeError, match=r"Vectors.from_file: .*file\.txt, line 3"):
        text.Vectors.from_file(write(f"2 2\nb 1 2\n{row}\n"))


@pytest.mark.parametrize(
    ("kind", "name", "content", "error"),
    [
        (text.Vectors, "a.txt", "", RuntimeError),
        (text.Vectors, "a.txt", "a 1\nb 2\n", RuntimeError),
        (text.Vectors, "a.txt", "a,1,2\n", RuntimeError),
        (text.Vectors, "a;.txt", "a 1 2\n", ValueError),
        (text.GloVe, "a.txt", "a 1 2\n", RuntimeError),
        (text.FastText, "a.txt", "a 1 2\n", RuntimeError),
    ],
)
def test_unusable_file_is_refused(write, kind, name, content, error):
    with pytest.raises(error, match=name):
        kind.from_file(write(content, name))


def test_unknown_vector_must_have_the_right_length(write):
    with pytest.raises(RuntimeError, match="unk_init must hold 2 values, got 3"):
        text.ToVectors(text.Vectors.from_file(write("a 1 2\n")), [1, 2, 3])("a")


def test_character_grams_count_code_points(write):
    vectors = text.CharNGram.from_file(write("2gram-éb 1 2\n"))
    assert text.ToVectors(vectors)("éb").tolist() == [1, 2]


@pytest.mark.parametrize("shape", [(12,), (12, 1), (4, 3), (2, 2, 3)])
def test_a_batch_equals_its_samples_one_by_one(write, shape):
    op = text.ToVectors(text.Vectors.from_file(write("a 1 2\nb 3 4\n")))
    samples = np.reshape(list("abcbbaacbabb"), shape)
    expected = np.stack([op(sample) for sample in samples])
    np.testing.assert_array_equal(op.batch(samples), expected, strict=True)
