"""What gets passed around quotes none of the data. The terminal does."""

import json
import shutil
from pathlib import Path

import pytest

from small_text import load
from softdebias.embedding.reading import VectorSource
from softdebias.errors import InputError
from softdebias.notices import collected_warnings, warn
from synthetic import QUICK, labelled_texts

SECRET = "xyzzy"
OLD_WARNINGS = {
    "Skipped: a/xyzzy.pdf (not text), a/.xyzzy (hidden), and 2 more.": "Skipped",
    "The corpus has markup, such as <a xyzzy>, and its parts count as words. Strip it first.": (
        "and its parts count as words"
    ),
    r"The corpus has line breaks that are spelt out, as in \nXyzzy, and their letter joins": (
        "and their letter joins"
    ),
    "The corpus has lines that start with a label or a number, such as xyzzy, which counts": (
        "which counts"
    ),
    "The corpus has forms such as l'xyzzy, which count as one word with what follows.": "follows",
    "The gap leaves out 2 labels that lack 30 texts in each of two classes: a, xyzzy.": "2 labels",
    "v.txt: 1 rows repeat a word, such as 'xyzzy'. The first of each is kept.": "is kept",
    r"v.txt: Their odd bytes are spelt out, as in xyzzy\xc3. If the file has another": "odd bytes",
    "A key cannot hold a space here, so 1 keys have underscores: 'a xyzzy' is now 'a_xyzzy'.": (
        "1 keys have"
    ),
}


def test_no_file_of_a_run_has_a_quote_or_a_skipped_name(cli, corpus, tmp_path):
    for folder in ("notes", "task"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / f"{SECRET}-{folder}.pdf").write_text("%PDF-1.4\n")
    lines = corpus.read_text().splitlines(keepends=True)
    numbered = (f"{SECRET}{number}\t{line}" for number, line in enumerate(lines))
    (tmp_path / "notes/a.txt").write_text("".join(numbered))
    rows = [("text", "job", "gender"), *labelled_texts(), ("he", f"{SECRET}-job", "male")]
    (tmp_path / "task/a.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    task = ["--task", tmp_path / "task", "--task-label", "job", "--task-class", "gender"]
    out = tmp_path / "run"
    said = cli("train", tmp_path / "notes", "--out", out, "--lambda", 0, *QUICK, *task).err
    assert all(f"{SECRET}{end}" in said for end in ("0", "-notes.pdf", "-task.pdf", "-job"))
    files = [path for path in out.rglob("*") if path.is_file()]
    assert [path for path in files if SECRET.encode() in path.read_bytes()] == []
    report = (out / "report.html").read_text()
    assert all(text in report for text in ("1 (not text)", "start with a label", "1 of 1,501 rows"))


@pytest.mark.parametrize("line", ["<a xyzzy> b", r"a.\nXyzzy b", "__label__xyzzy a", "xyzzy\ta b"])
def test_a_corpus_is_quoted_only_in_the_log_also_from_the_cache(tmp_path, caplog, line):
    (tmp_path / "text").write_text(f"{line} {'and more words ' * 9}")
    for _ in range(2):
        caplog.clear()
        (recorded,) = load(tmp_path / "text").warnings
        assert SECRET in caplog.text.lower()
        assert SECRET not in recorded.lower()


@pytest.mark.parametrize("rows", [b"xyzzy 5 6\nxyzzy 7 8", b"xyzzy\xc3 5 6"])
def test_a_key_is_quoted_only_in_the_log(tmp_path, caplog, rows):
    (tmp_path / "vectors").write_bytes(b"a 1 2\nb 3 4\n" + rows)
    with collected_warnings() as recorded:
        VectorSource(str(tmp_path / "vectors")).load_for_scoring()
    assert SECRET in caplog.text
    assert [SECRET in text for text in recorded] == [False]


def test_an_error_brings_the_quotes_to_a_program_with_no_log():
    with pytest.raises(InputError) as raised, collected_warnings():
        warn("Odd.", SECRET)
        raise InputError("file", "problem")
    assert raised.value.__notes__ == [f"Odd. {SECRET}"]


def test_a_report_from_older_results_drops_their_quotes(cli, tmp_path):
    study = shutil.copytree(Path(__file__).parents[1] / "stored/version-2/study", tmp_path / "s")
    record = json.loads((study / "study.json").read_text())
    (harmless,) = record["warnings"]
    record["warnings"] += OLD_WARNINGS
    (study / "study.json").write_text(json.dumps(record))
    cli("report", study)
    report = (study / "report.html").read_text()
    assert SECRET not in report.lower()
    assert all(kept in report for kept in (harmless, *OLD_WARNINGS.values()))
