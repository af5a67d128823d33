"""`--class-field`: every token gets its own record's class."""

import csv
import io
import json
import re

import numpy as np
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

import softdebias
from softdebias.config import Config
from softdebias.config.loading import load_config
from softdebias.corpus import counting
from softdebias.corpus.cache import load_corpus
from softdebias.corpus.numbered import numbered_text
from softdebias.corpus.tokens import ClassSize
from softdebias.errors import InputError
from synthetic import QUICK, classed_documents

pytestmark = pytest.mark.usefixtures("no_views", "few_strides")

RECORDS = [
    ("a b", "North"),
    ("", "x"),
    ("c\nd e", " south "),
    ("f", None),
    ("g h", "NORTH"),
    ("i", ""),
]


def saved(path, records, form):
    if form == "jsonl":
        path.write_text("\n".join(json.dumps({"text": t, "Region": c}) for t, c in records))
    elif form == "csv":
        csv.writer(text := io.StringIO()).writerows([("text", "Region"), *records])
        path.write_text(text.getvalue())
    else:
        texts, classes = zip(*records, strict=True)
        pyarrow.parquet.write_table(pyarrow.table({"text": texts, "Region": classes}), path)
    return str(path)


def load(path, field="region", min_count=1, missing=None):
    config = Config(min_count=min_count, holdout=0, class_field=field, missing=missing)
    corpus = load_corpus([path], config)
    names, words = [None, *corpus.facts.classes], corpus.vocabulary.words
    pairs = zip(corpus.tokens, corpus.labels, strict=True)
    return corpus.facts, [(words[row], names[label]) for row, label in pairs if row >= 0]


@pytest.mark.parametrize("form", ["jsonl", "csv", "parquet"])
def test_case_and_spaces_do_not_split_a_class_and_an_empty_value_is_none(tmp_path, form):
    facts, tokens = load(saved(tmp_path / "records", RECORDS, form))
    assert facts.classes == {"North": ClassSize(2, 4), "south": ClassSize(1, 3)}
    assert [label for _, label in tokens] == [
        *["North"] * 2,
        *["south"] * 3,
        None,
        "North",
        "North",
        None,
    ]


def test_numbers_as_pandas_saves_them(tmp_path):
    records = [("a b", 1), ("c d", 1.0), ("e", "1.0"), ("f", float("nan")), ("g", 0)]
    assert [c for _, c in load(saved(tmp_path / "r", records, "jsonl"))[1]] == [*"11111", None, "0"]


@pytest.mark.parametrize("form", ["jsonl", "csv", "parquet"])
def test_only_listed_values_are_missing_whatever_the_cache_holds(tmp_path, form):
    values = ["0", "1", "-1", "NA", None]
    path = saved(tmp_path / "r", [("a a", value) for value in values], form)
    for missing, classes in [
        ((), values),
        (("NA", "1"), ["0", None, "-1", None, None]),
        (("markers",), ["0", "1", None, None, None]),
        (("other=NA", "region=-1"), ["0", "1", None, "NA", None]),
    ]:
        assert [label for _, label in load(path, missing=missing)[1][::2]] == classes
    with pytest.raises(InputError, match=r"`--missing ''`.*`--missing=-1,NA`"):
        load(path)


def test_a_programs_strings_are_all_classes():
    classes = ["None", "NA", -1, 0, None, float("nan"), np.float32("nan"), ""]
    text = numbered_text([["a"]] * len(classes), {"a": 0}, classes)
    assert list(text.classes) == ["None", "NA", "-1", "0"]


def test_keeping_all_values_outlasts_a_resume_and_the_stored_config(cli, tmp_path):
    records = [(line, ("NA", "EU")[side]) for line, side in classed_documents(600)]
    command = ("train", saved(tmp_path / "r", records, "csv"), "--out", out := tmp_path / "out")
    flags = (*QUICK, "--class-field", "region")
    assert "'region' has NA" in cli(*command, *flags, code=2).err
    cli(*command, *flags, "--missing", "")
    assert "Read as real values in 'region': NA" in cli(*command, "--resume").err
    assert load_config(out / "config.toml").missing == ()
    card = json.loads(next(out.rglob("*card.json")).read_text())
    assert "--missing ''" in card["command"]


@given(st.lists(st.tuples(st.text("ab \n.", max_size=9), st.sampled_from(["x", "y", None]))))
def test_labels_stay_with_their_words_when_rare_words_and_empty_lines_drop_out(
    tmp_path, monkeypatch, records
):
    monkeypatch.setattr(counting, "BATCH_CHARACTERS", 2)
    records = [*records, ("a a", "x"), ("b b", "y")]
    every = [(word, c) for text, c in records for word in text.replace(".", " ").split()]
    expected = [(word, c) for word, c in every if sum(word == other for other, _ in every) > 1]
    assert load(saved(tmp_path / "r", records, "jsonl"), min_count=2)[1] == expected


@pytest.mark.parametrize(
    ("records", "field", "message"),
    [
        (RECORDS, "area", "no field 'area'.*--class-field: Region"),
        (RECORDS, "text", "no field 'text' beside their text"),
        ([("a", "x"), ("b", "X ")], "region", "only the class 'x'"),
        ([("a", None)], "region", "has no values"),
        ([("a", n) for n in range(300)], "region", "line 100: .*over 99 values"),
        ([("a", ["x"])], "region", "line 1: .*must hold one value"),
    ],
)
def test_an_unusable_field(tmp_path, records, field, message):
    with pytest.raises(InputError, match=message):
        load(saved(tmp_path / "r", records, "jsonl"), field)


def test_text_without_fields_is_refused(corpus):
    with pytest.raises(InputError, match="has no fields"):
        load(str(corpus))
    with pytest.raises(InputError, match="have no fields"):
        softdebias.train(["some text"], class_field="c")


def test_the_field_switches_conditional_on_and_is_part_of_the_run(cli, tmp_path):
    records = [(line, "<b>" if side else "x") for line, side in classed_documents(600)]
    flags = (saved(tmp_path / "r", records, "csv"), "--out", tmp_path / "out", *QUICK)
    assert (
        "does nothing"
        in cli("train", *flags, "--class-field", "region", "--no-conditional", code=2).err
    )
    output = cli("train", *flags, "--class-field", "region")
    assert "lambda-0_conditional" in output.out
    count = sum(side == "x" for _, side in records)
    assert f"x ({count}; {16 * count:,})" in output.err
    assert "&lt;b&gt; (" in (tmp_path / "out/report.html").read_text()
    saved(tmp_path / "r", [(records[0][0], None), *records[1:]], "csv")
    assert "corpus has other content" in cli("train", *flags, "--resume", code=2).err


@pytest.mark.parametrize(
    ("flags", "trained", "more"),
    [
        ((), "lambda-0_conditional", "."),
        (("--lambdas", 10), "lambda-10_conditional", ", and that of gender,"),
    ],
)
def test_a_field_alone_is_all_that_a_sweep_trains_on_names_and_judges_by(
    cli, tmp_path, flags, trained, more
):
    records = [(line, ("north", "south")[side]) for line, side in classed_documents(600)]
    command = ("sweep", saved(tmp_path / "r", records, "csv"), "--out", tmp_path / "out", *QUICK)
    output = cli(*command, "--class-field", "region", "--no-plant", "--pca-ks", 1, *flags)
    assert {path.name for path in tmp_path.glob("out/lambda-*")} == {"lambda-0", trained}
    opening = "The bias in question is that of region, between (north and south|south and north)"
    assert re.search(opening + re.escape(more), (tmp_path / "out/report.html").read_text())
    assert "planted bias measures the field region" in output.out
