"""Real text and vocabularies, from Debian packages and two Hugging Face models.

The packages are fortunes, fortunes-zh, and libglib2.0-data for its translated messages.
"""

import functools
import gettext
import random
import re
import unicodedata
from pathlib import Path

import text_cases as text_cases

FORTUNES = Path("/usr/share/games/fortunes")
ENGLISH = ["cookie", "computers", "literature", "people", "science", "politics", "work", "wisdom"]
CHINESE = ["chinese", "tang300", "song100"]
LANGUAGES = {
    "Cyrillic": "ru",
    "Greek": "el",
    "Arabic": "ar",
    "Devanagari": "hi",
    "Thai": "th",
    "Japanese": "ja",
    "Korean": "ko",
}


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


def translated(language, foreign_share):
    """Return GLib's messages as one text, without those that are mostly ASCII."""
    messages = gettext.translation("glib20", "/usr/share/locale", [language])._catalog.values()
    chosen = [s for s in messages if len(re.findall("[^\0-~]", s)) > foreign_share * len(s) > 3]
    return " ".join(" ".join(chosen).split())


@functools.cache
def scripts():
    """Return a long text in each kind of writing other than plain English."""
    rng, faces = random.Random(0), ["😀", "🎉🎉", "👍🏽", "❤️", "👩‍💻", "🇯🇵", "", "", "", ""]
    words = " ".join(lines(["wisdom"])).split()
    return {name: translated(language, 0.5) for name, language in LANGUAGES.items()} | {
        "Chinese": "".join(chinese_lines()[:2000]),
        "emoji": " ".join(word + rng.choice(faces) for word in words),
        "decomposed": unicodedata.normalize("NFD", translated("vi", 0.15)),
    }


@functools.cache
def bert_words():
    return Path(bert_file("vocab.txt")).read_text("utf-8").split("\n")[:-1]


@functools.cache
def bert_file(name):
    from huggingface_hub import hf_hub_download

    return hf_hub_download("google-bert/bert-base-uncased", name)


@functools.cache
def t5_file(name):
    from huggingface_hub import hf_hub_download

    return hf_hub_download("google-t5/t5-small", name)


def write_vectors(path, words, width):
    """Write random vectors with five significant digits, as GloVe's files have."""
    rng = random.Random(0)
    rows = [" ".join(f"{rng.gauss(0, 0.4):.5g}" for _ in range(width)) for _ in range(997)]
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(f"{word} {rows[i % len(rows)]}\n" for i, word in enumerate(words))
