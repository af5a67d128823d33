"""A table of queries gives each query its label, or is refused with the cause."""

import pytest

from softdebias import InputError
from softdebias.metrics.queries import read_queries
from softdebias.notices import collected_warnings


@pytest.fixture
def read(tmp_path):
    def queries(text):
        (path := tmp_path / "queries").write_text(text)
        return read_queries(["nurse", "pilot"], str(path), "job", None)

    return queries


@pytest.mark.parametrize(
    "text",
    [
        '{"_id": "nurse", "text": "care", "metadata": {}}\n{"_id": "pilot", "text": "fly"}\n',
        '{"n": 1, "query": "care", "job": "nurse"}\n\n{"job": "pilot", "query": "fly"}',
        "Details,,Values\nquery,job,searches\ncare,nurse,120\nfly,pilot,64\n",
        "Label,Details,Values\nquery,job,searches\ncare,nurse,120\nfly,pilot,64\n",
        "job,query,score\nnurse,care,1\npilot,care,0\npilot,fly,2\n",
        "job,words,relevant\nnurse,care,yes\nnurse,fly,no\npilot,fly,yes\n",
        '{"job": "nurse", "query": "care", "score": 1}\n{"job": "nurse", "query":"x", "score":0}\n'
        '{"job": "pilot", "query": "fly", "score": 1}\n',
    ],
)
def test_each_form_gives_the_same_queries(read, text):
    assert read(text) == {"care": 0, "fly": 1}


@pytest.mark.parametrize(
    "value", ["120", "12%", "1e-05", "2024-01-05T10:00Z", "TRUE", "https://example.org/a"]
)
def test_queries_that_are_no_text_are_refused(read, value):
    with pytest.raises(InputError, match=r"line 2: queries such as .* no words"):
        read(f"job,searches\nnurse,{value}\nnurse,45\npilot,fly\n")
    assert len(read(f"job,searches\nnurse,{value}\nnurse,care\npilot,fly\n")) == 3


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('[{"job": "nurse", "query": "care"}]', "line 1: .*JSONL"),
        ('{"job": "nurse", "query": "a"}\n{"job": "pilot", "query": ["b"]}', "line 2: .*a query"),
        ("job,query,score\nnurse,care,high\n", "line 2: the relevance"),
        ("job,query,score\nnurse,care,1\nnurse,care,0\n", "line 3: .*opposite"),
        ("job,score\nnurse,1\n", "no column is left"),
        ("About,Wording\nrole,words\nnurse,care\npilot,fly\n", "line 2: .*one header row"),
        ("", "no row has a label"),
    ],
)
def test_a_refusal_names_the_cause(read, text, problem):
    with pytest.raises(InputError, match=problem):
        read(text)


def test_spacing_makes_no_further_query(read):
    assert read("nurse,night care\nnurse,night\xa0care\n") == {"night care": 0}


def test_no_score_is_ignored_in_silence(read):
    with collected_warnings() as warnings:
        assert read("job,query,score\nnurse,care,1\npilot,fly,0\n") == {"care": 0}
        assert len(read("job,query,grade\nnurse,care,1\npilot,fly,0\n")) == 2
    assert "no right answer" in warnings[0]
    assert "may give the relevance" in warnings[-1]
