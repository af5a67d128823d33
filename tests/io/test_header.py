"""Every reader of tables finds titles and the header alike, and says what it skipped."""

import pytest

from softdebias.errors import InputError
from softdebias.metrics.benchmarks import read_benchmark
from softdebias.metrics.queries import read_queries
from softdebias.words.lists import WordList

LABELS = ["nurse", "pilot", "1"]
READERS = {
    "word1,word2\nhe,she\nman,woman\nboy,girl\n": lambda p: WordList(p.read_text(), p).groups(),
    "a,b,score\nsun,moon,1\nday,night,2.5\nup,down,3\n": lambda p: read_benchmark(p, None),
    "job,query\nnurse,care\npilot,fly\n1,one\n": lambda p: queries(p),
}


def queries(path):
    return read_queries(LABELS, str(path), "job", None)


@pytest.mark.parametrize("title", ["Export\n", "Export of May, final\n", "Export,,\n" * 6])
@pytest.mark.parametrize("text", READERS)
def test_titles_change_nothing_and_are_quoted(tmp_path, caplog, text, title):
    caplog.set_level("INFO", "softdebias")
    text, read = text + text.partition("\n")[2] * 2, READERS[text]
    (path := tmp_path / "table.csv").write_text(text)
    expected = read(path)
    path.write_text(title + text)
    assert read(path) == expected
    assert "Export" in caplog.text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("nurse,care\n1,747\n", {"care": 0, "747": 2}),
        ("nurse,care\npilot,query\n", {"care": 0, "query": 1}),
        (",nurse,care\n,pilot,fly\n", {"care": 0, "fly": 1}),
        (",0,1\n0,nurse,care\n1,pilot,fly\n", {"care": 0, "fly": 1}),
        (",0\nnurse,care\npilot,fly\n", {"care": 0, "fly": 1}),
    ],
)
def test_no_query_is_taken_for_a_header(tmp_path, text, expected):
    (path := tmp_path / "queries.csv").write_text(text)
    assert queries(path) == expected


def test_a_misspelt_first_label_is_never_dropped_in_silence(tmp_path, caplog):
    (path := tmp_path / "queries.csv").write_text("pilto,fly\nnurse,care\n")
    queries(path)
    assert any(one.levelname == "WARNING" and "pilto" in one.message for one in caplog.records)
    path.write_text("job,text\npilto,fly\nnurse,care\n")
    with pytest.raises(InputError, match=r"line 2.*needs a label"):
        queries(path)


def test_a_misspelt_label_under_an_unknown_header_is_refused(tmp_path):
    (path := tmp_path / "queries.csv").write_text("role,words\npilto,fly\nnurse,care\n")
    with pytest.raises(InputError, match="pilto"):
        queries(path)
    path.write_text("role,words\npilot,fly\nnurse,care\n")
    assert queries(path) == {"fly": 1, "care": 0}
