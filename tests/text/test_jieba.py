import pytest
from text_cases import LINES, write_files

from sporeform import text

DICTIONARY = "云 5 n\n计算 5 v\n天气 9 n\n"


@pytest.fixture(scope="module")
def default():
    return text.JiebaTokenizer(with_offsets=True)


def small(path):
    return text.JiebaTokenizer(mp_path=path, mode=text.JiebaMode.MP)


def test_default_data_equals_the_same_data_in_files(default, tmp_path):
    files = write_files(tmp_path, b"")
    explicit = text.JiebaTokenizer(files.hmm, files.dictionary)
    for line in LINES:
        assert default(line)[0].tolist() == explicit(line).tolist()


def test_empty_text_has_offsets(default):
    assert [output.tolist() for output in default("")] == [[""], [0], [0]]


def test_nothing_after_a_four_byte_character_is_lost(default):
    tokens, starts, limits = default("天气🙋𠮷我们")
    assert tokens.tolist() == ["天气", "🙋", "𠮷", "我们"]
    assert (starts.tolist(), limits.tolist()) == ([0, 6, 10, 14], [6, 10, 14, 20])


def test_long_text_is_cut_like_its_sentences(default):
    sentence = LINES[2] + "。"
    assert default(sentence * 50)[0].tolist() == default(sentence)[0].tolist() * 50
    assert "".join(default("的杭" * 500_000)[0].tolist()) == "的杭" * 500_000


def test_dictionary_saved_on_windows_with_blank_lines_reads_like_a_clean_one(write):
    op = small(write("天气 9 n\n\n计算 5 v\n\n", windows=True))
    assert op("天气计算").tolist() == ["天气", "计算"]


@pytest.mark.parametrize("windows", [False, True])
def test_user_file_takes_tags_and_words_that_end_in_digits(write, windows):
    op = small(write(DICTIONARY))
    op.add_dict(write("云计算 100 n\n\niPhone6\n大数据\tnz\n", "user.txt", windows))
    assert op("云计算iPhone6大数据").tolist() == ["云计算", "iPhone6", "大数据"]


def test_no_word_crosses_a_separator(write):
    op = small(write(DICTIONARY))
    op.add_dict({"云，": 99, "，云": 99, "天气。云": 99})
    assert op("云，云天气。云").tolist() == ["云", "，", "云", "天气", "。", "云"]


def test_words_survive_the_growth_of_the_dictionary(write):
    op = small(write(DICTIONARY))
    words = [f"长词语第{chr(code)}号" for code in range(0x4E00, 0x5200)]
    for word in words:
        op.add_word(word)
    assert op("".join(words) + "天气").tolist() == [*words, "天气"]


@pytest.mark.parametrize("line", ["云 5", "云 x n", "云 0 n", "云 5 n n", " 5 n", "云\t5\tn"])
def test_malformed_dictionary_names_its_line(write, line):
    with pytest.raises(RuntimeError, match=r"JiebaTokenizer: .*file\.txt, line 4"):
        small(write(DICTIONARY + line))


def test_other_malformed_files_are_named(write):
    with pytest.raises(RuntimeError, match="holds no words"):
        small(write("\n"))
    with pytest.raises(RuntimeError, match="user.txt, line 2"):
        small(write(DICTIONARY)).add_dict(write("云\n云 -5\n", "user.txt"))
    for model, message in [("#\n1 2 3\n", "line 2: expected four"), ("1 2 3 4\n", "ends after 1")]:
        with pytest.raises(RuntimeError, match=message):
            text.JiebaTokenizer(write(model), mode=text.JiebaMode.HMM)
    with pytest.raises(ValueError, match="hmm_path"):
        text.JiebaTokenizer("absent.txt")
