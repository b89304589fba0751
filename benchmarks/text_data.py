"""Real text and vocabularies: Debian's fortunes and fortunes-zh, and two Hugging Face models."""

import random
import re
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "tests" / "support"))
import text_cases as text_cases

FORTUNES = Path("/usr/share/games/fortunes")
ENGLISH = ["cookie", "computers", "literature", "people", "science", "politics", "work", "wisdom"]
CHINESE = ["chinese", "tang300", "song100"]


def lines(names):
    """Return the lines of text, without the terminal's colour codes."""
    text = "".join((FORTUNES / name).read_text("utf-8") for name in names)
    found = (line.strip() for line in re.sub(r"\x1b\[[\d;]*m", "", text).split("\n"))
    return [line for line in found if len(line) > 1]


def chinese_lines():
    """Return the lines that are mostly Chinese."""
    return [s for s in lines(CHINESE) if 2 * len(re.findall("[\u4e00-\u9fff]", s)) > len(s)]


def paragraphs():
    """Return the English text in runs of 60 to 100 words."""
    words, found, start = " ".join(lines(ENGLISH)).split(), [], 0
    while start + 100 < len(words):
        length = 60 + len(found) * 17 % 41
        found.append(" ".join(words[start : start + length]))
        start += length
    return found


def bert_file(name):
    from huggingface_hub import hf_hub_download

    return hf_hub_download("google-bert/bert-base-uncased", name)


def t5_model():
    from huggingface_hub import hf_hub_download

    return hf_hub_download("google-t5/t5-small", "spiece.model")


def write_vectors(path, words, width):
    """Write random vectors with five significant digits, as GloVe's files have."""
    rng = random.Random(0)
    rows = [" ".join(f"{rng.gauss(0, 0.4):.5g}" for _ in range(width)) for _ in range(997)]
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(f"{word} {rows[i % len(rows)]}\n" for i, word in enumerate(words))
