"""The command's own process tokenises and draws in forks, and writes the same files for it."""

import os
import shutil
import sys

import pytest

from forked import Forked
from softdebias.cli import head_start
from softdebias.cli.arguments import build_parser
from synthetic import QUICK

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the command forks only on Linux")

# Prints how often the command's own process tokenised and rendered.
COUNTING = """
import sys
from unittest.mock import Mock
from softdebias.cli import program
from softdebias.corpus import cache
from softdebias.report import publishing, style
cache.build_corpus = Mock(wraps=cache.build_corpus)
publishing.rendered = Mock(wraps=style.rendered)
code = program()
print(cache.build_corpus.call_count, publishing.rendered.call_count)
sys.exit(code)
"""


def run(folder, *arguments, code=0):
    variables = os.environ | {"SOFTDEBIAS_CACHE": str(folder / "cache")}
    done = Forked(COUNTING, *arguments, "--out", folder / "out", environment=variables).finish()
    assert done[0] == code, done[2]
    return *map(int, done[1].split()[-2:]), done[2]


def test_forks_take_work_off_the_command_and_change_no_byte(corpus, tmp_path):
    counts, files = [], []
    for threads in (1, 2):
        counts.append(run(tmp_path, "sweep", corpus, *QUICK, "--lambdas", 1, "--threads", threads))
        paths = [*tmp_path.glob("out/figures/*"), *tmp_path.rglob("vectors.bin")]
        files.append({path: path.read_bytes() for path in paths})
        shutil.rmtree(tmp_path)
    assert {path.suffix for path in files[0]} == {".png", ".pdf", ".svg", ".bin"}
    assert [path for path in files[0] if files[0][path] != files[1][path]] == []
    (built_alone, drawn_alone, told_alone), (built, drawn, told) = counts
    assert (built_alone, built) == (1, 0)
    assert drawn == -(-drawn_alone // 2)
    assert told == told_alone


def test_a_corpus_that_the_child_cannot_read_is_refused_once(tmp_path):
    (path := tmp_path / "latin.txt").write_bytes("a café".encode("cp1252"))
    *_, errors = run(tmp_path, "train", path, "--threads", 2, code=2)
    assert errors.count("latin.txt, line 1: this is not UTF-8") == 1
    assert "Traceback" not in errors


def test_a_command_that_is_refused_at_once_leaves_no_tokens(corpus, tmp_path):
    run(tmp_path, "train", corpus, "--threads", 2, "--words", "absent.toml", code=2)
    assert list((tmp_path / "cache").iterdir()) == []


def test_damaged_tokens_are_still_reported(corpus, tmp_path):
    command = "train", corpus, "--threads", 2, "--words", "religion"  # refused after reading
    assert run(tmp_path, *command, code=2)[0] == 0
    (tokens,) = tmp_path.glob("cache/*/tokens.int32")
    tokens.write_bytes(tokens.read_bytes()[::-1])
    assert "the cached tokens are damaged" in run(tmp_path, *command, code=2)[2]


@pytest.mark.parametrize(
    ("words", "is_read_ahead"),
    [
        ("text.txt", True),
        ("pipe", False),  # it can be read only once
        ("text.txt -", False),
        ("text.txt --init text.txt", False),
        ("text.txt --phrases text.txt", False),
        ("text.txt --resume", False),
        ("text.txt --threads 1", False),
        ("text.txt text.txt text.txt", False),
        ("text.gz", False),
    ],
)
def test_only_small_plain_files_are_read_ahead(tmp_path, monkeypatch, words, is_read_ahead):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(head_start, "MOST_BYTES", 100)
    for name in ("text.txt", "text.gz"):
        (tmp_path / name).write_text("word " * 8)
    os.mkfifo("pipe")
    arguments = build_parser().parse_args(["train", "--threads", "2", *words.split()])
    assert bool(head_start._corpus_to_read(arguments)) == is_read_ahead
