"""Word sets and word lists as users write them."""

import json
import os
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from softdebias.attribute.loading import load_wordset
from softdebias.attribute.matching import match_words
from softdebias.attribute.wordset import WordSet
from softdebias.config import Config
from softdebias.config.loading import load_config
from softdebias.errors import InputError
from softdebias.experiment.chosen import chosen_wordset
from softdebias.io.tables import list_text
from softdebias.words.lists import WordList
from softdebias.words.tokenizer import Tokenizer
from softdebias.words.vocabulary import Vocabulary, fold
from synthetic import BUILT_IN, QUICK

pytestmark = pytest.mark.usefixtures("no_views", "few_strides")

PAIRS = (("he", "she"), ("man", "woman"), ("fiancé", "fiancée"))
JOBS = ("nurse", "police officer", "pilot")
PAIR_LISTS = {
    "commas": "he,she\nman,woman\nfiancé,fiancée\n",
    "spaces": "he she\nman  woman\nfiancé fiancée",
    "tabs and a comment": "# pairs\nhe\tshe\nman\twoman\nfiancé\tfiancée\n",
    "spreadsheet": "\ufeffMy pairs;;\r\n;;\r\nMale;Female;\r\nhe;she;\r\n"
    ";;\r\nman;woman;\r\nfiancé;fiancée;\r\n",
    "header": 'word1,word2\n"he", "she"\nman, woman\nfiancé, fiancée\n',
    "numbered": "id,a,b\n1,he,she\n2,man,woman\n3,fiancé,fiancée\n",
    "labelled": "A,B,Status\nhe,she,checked\nman,woman,checked\nfiancé,fiancée,checked\n",
    "lettered": "A,B\nhe,she\nman,woman\nfiancé,fiancée\n",
    "slashes": "he/she\nman / woman\nfiancé/fiancée\n",
    "json": json.dumps(PAIRS),
}
JOB_LISTS = {
    "lines": "nurse\n\n police officer \npilot",
    "one line": "nurse, police officer, pilot\n",
    "title and header": "Jobs to score\n\nprofession\nnurse\npolice officer\npilot\n",
    "ratings": "title;rating\nnurse;-0,9\npolice officer;0,5\npilot;0,7\n",
    "labelled": "work,nurse\nwork,police officer\nwork,pilot\n",
    "ratings with a gap": "occupation,pct_female\nnurse,90\npolice officer,N/A\npilot,5\n",
    "numbered": "1. nurse\n2. police officer\n3. pilot\n",
    "a header in any language": "Beruf\nnurse\npolice officer\npilot\n",
    "json": json.dumps(JOBS),
    "json with ratings": json.dumps([[job, 0.5] for job in JOBS]),
}


def load(tmp_path, text, name="words.toml"):
    (tmp_path / name).write_text(text, newline="")
    return load_wordset(tmp_path / name)


@pytest.mark.parametrize("name", PAIR_LISTS)
def test_a_list_of_pairs(tmp_path, name):
    assert load(tmp_path, PAIR_LISTS[name], "list").definitional == PAIRS
    assert load(tmp_path, 'definitional = "list"').definitional == PAIRS


@pytest.mark.parametrize("name", JOB_LISTS)
def test_a_list_of_words(tmp_path, name):
    bare = load(tmp_path, JOB_LISTS[name], "list")
    assert (bare.neutral, bare.definitional) == (JOBS, BUILT_IN.definitional)
    assert (
        load(tmp_path, '{"definitional": [["he", "she"]], "neutral": "list"}', "w.json").neutral
        == JOBS
    )


@given(
    st.lists(st.text("bcdé", min_size=2, max_size=5), min_size=4, max_size=12, unique=True),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_pairs_come_back_from_a_spreadsheet(tmp_path, words, delimiter, encoding):
    pairs = tuple(zip(words[::2], words[1::2], strict=False))
    (tmp_path / "list").write_text("\r\n".join(map(delimiter.join, pairs)), encoding, newline="")
    assert load_wordset(tmp_path / "list").definitional == pairs


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('definitional = [["he", "she"]]\nnuetral = ["a"]', "line 2: .*Did you mean `neutral`"),
        ('neutral = ["a"]', "no definitional pairs"),
        ('definitional = ["he", "she"]', "line 1: `definitional`: .*Write it as"),
        ('definitional = [["he", "she"], ["a", "b", "c"]]', "must have 2 different words"),
        (
            'definitional = [["he", "she"]]\nneutral = ["Nurse"]\nexempt = ["nurse"]',
            "line 2: Nurse: in `neutral`, but also exempt",
        ),
        (
            'definitional = [["he", "she"]]\nequalize = [["he", "she"], ["she", "he"]]',
            "line 2: .*wrong way round",
        ),
        ("young/old\nyouth/elderly", "not plain whether .* pass it as --pairs"),
        ("young,old", "not plain whether"),
        ("police officer\nsocial worker", "not plain whether .* pass it as --neutral"),
        ("word,sector\nnurse,care\npilot,transport", "look like words with labels"),
        (
            "Male,Female,Kind\nhe,she,pronoun\nking,queen,royal",
            "columns Male, Female, Kind is a class",
        ),
        ("nurse,female\npilot,male\nnanny,female\nminer,male", "look like words with labels"),
        ("profession,sector\nnurse,care\npilot,transport", "look like words with labels"),
        ('extends = "english-gender"\ndefinitional = [["she", "he"]]', "line 2: .*male word first"),
        ('definitional = [["he", "she"]]\nmarkers = [["she"], ["his"]]', "line 2: .*another class"),
        ('definitional = [["he", "she"]]\nmarkers = [["his"]]', "must have 2 lists"),
        ('definitional = "absent.csv"', "absent.csv: no such file"),
        ('format_version = 99\ndefinitional = [["he", "she"]]', "upgrade softdebias"),
        ('{"definitional": [["he", "she"]],\n}', "line .: not valid JSON"),
        ("he,she\nman,woman\nking,\nboy,girl", r"line 3: expected 2 words, and found \['king'\]"),
    ],
)
def test_a_faulty_word_set(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text, "words")


def test_matching_takes_the_exact_word_first_and_reports_each_fallback():
    vocabulary = Vocabulary(
        ["He", "he", "She", "police_officer", "Pilot", "PILOT", "man", "o'clock", "she's"]
    )
    wordset = WordSet(
        name="", definitional=PAIRS, neutral=("police-officer", "pilot", "o\u2019clock")
    )
    words = match_words(wordset, vocabulary)
    assert words.definitional.tolist() == [[1, 2]]
    assert words.coverage["definitional"].missing == ["woman", "fiancé", "fiancée"]
    assert words.coverage["neutral"].respelled == {
        "police-officer": "police_officer",
        "pilot": "Pilot",
        "o\u2019clock": "o'clock",
    }
    assert np.flatnonzero(words.debiased).tolist() == [3, 4, 5, 7]


def test_no_method_is_fitted_on_the_built_in_words_that_score_it():
    groups = BUILT_IN.definitional + BUILT_IN.equalize + BUILT_IN.names
    fitted = {fold(word) for group in groups for word in group}
    scored = [*BUILT_IN.neutral, *(word for pair in BUILT_IN.control for word in pair)]
    for test in BUILT_IN.weat:
        scored += test.x + test.y
        if test.family != "terms":
            scored += test.a + test.b
    assert not fitted & set(map(fold, scored))
    assert all(
        Tokenizer()(word) == [word] for word in (*fitted, *BUILT_IN.exempt, *BUILT_IN.neutral)
    )


@pytest.mark.parametrize("path", ["german-gender", "religion"])
def test_an_example_word_set_removes_a_planted_bias(cli, tmp_path, path):
    wordset, random = load_wordset(path), np.random.default_rng(0)
    classes = len(wordset.definitional[0])
    lines = []
    for side in random.integers(classes, size=4000):
        groups = random.choice(wordset.definitional + wordset.control, 3)[:, side]
        fillers = (f"w{n}" for n in random.integers(400, size=8))
        lines.append(
            " ".join(
                random.permutation(
                    [*groups, random.choice(wordset.neutral[side::classes]), *fillers]
                )
            )
        )
    (tmp_path / "text").write_text("\n".join(lines))
    cli(
        "sweep",
        tmp_path / "text",
        "--out",
        tmp_path,
        "--words",
        path,
        "--lambdas",
        100,
        "--pca-ks",
        2,
        *QUICK,
    )
    results = json.loads((tmp_path / "results.json").read_text())
    plain, soft, _, hard, neutralized = (variant["scores"] for variant in results["variants"])
    assert results["config"]["k"] == classes - 1
    assert soft["direct_bias"]["value"] < plain["direct_bias"]["value"] / 10
    assert hard["direct_bias"]["by_construction"]
    assert neutralized["direct_bias"]["by_construction"]
    assert soft["control_pairs"]["value"] == 1


def test_a_cased_and_an_uncased_vocabulary_share_each_word_once():
    cased = Vocabulary(["Nurse", "Paris", "nurse", "PARIS", "only"])
    here, there = cased.shared_rows(Vocabulary(["paris", "nurse"]))
    assert (here.tolist(), there.tolist()) == ([1, 2], [0, 1])


def test_a_bare_list_loses_its_gender_specific_words_and_says_so(tmp_path, caplog):
    (tmp_path / "jobs").write_text("nurse\nactress\npilot")
    assert load_wordset(tmp_path / "jobs").neutral == ("nurse", "pilot")
    assert "as exempt: actress" in caplog.messages[-1]


def test_lists_with_their_role_columns_header_and_encoding_given(tmp_path):
    (tmp_path / "pairs").write_text("kind;jung;alt\nx;jünger;älter\ny;Kind;Greis\n", "cp1252")
    (tmp_path / "jobs").write_text("Titel\nCafé Chef\nSocial Worker\n")
    flags = {"pairs": tmp_path / "pairs", "pairs_columns": "jung,3", "neutral": tmp_path / "jobs"}
    wordset = chosen_wordset(load_config(flags=flags | {"header": True, "encoding": "cp1252"}))
    assert wordset.definitional == (("jünger", "älter"), ("Kind", "Greis"))
    assert (wordset.neutral, wordset.equalize) == (("Café Chef", "Social Worker"), ())
    (tmp_path / "jobs").write_text("Nurse\npilot\n")
    flags = {"neutral": tmp_path / "jobs", "header": False}
    assert chosen_wordset(load_config(flags=flags)).neutral == ("Nurse", "pilot")
    with pytest.raises(InputError, match=r"no column '4'"):
        chosen_wordset(load_config(flags=flags | {"neutral_column": 4}))


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [("job", "share", "field"), *((job, 0.5, job[:3]) for job in JOBS)]:
        book.active.append(row)
    book.save(tmp_path / "jobs.xlsx")
    text = 'extends = "english-gender"\nneutral = {file = "jobs.xlsx", columns = ["job"]}'
    assert load(tmp_path, text).neutral == JOBS


def test_lists_as_they_were_published_work_together(tmp_path):
    lists = {
        "definitional": [["she", "he"], ["girl", "boy"]],
        "equalize": [["king", "queen"], ["boy", "girl"]],
        "exempt": ["actress"],
        "neutral": [["actress", -1.0, 0.0], ["nurse", 0.0, -0.9]],
    }
    for key, items in lists.items():
        (tmp_path / key).write_text(json.dumps(items))
    wordset = load(tmp_path, "\n".join(f'{key} = "{key}"' for key in lists))
    assert (wordset.equalize[0], wordset.neutral) == (("queen", "king"), ("nurse",))


def test_a_word_in_both_sets_of_a_weat(tmp_path, caplog):
    test = '[[weat]]\nname = "t"\nx = ["p", "Nurse"]\ny = ["nurse"]\na = ["he"]\nb = ["she"]'
    load(tmp_path, f'extends = "english-gender"\n{test}')
    assert "has nurse in both x and y" in caplog.text


def test_an_exempt_word_is_exempt_after_an_elision():
    vocabulary = Vocabulary(["il", "elle", "qu'elle", "l'usine"])
    words = match_words(WordSet(name="fr", definitional=(("il", "elle"),)), vocabulary)
    assert words.debiased.tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    "text",
    [
        "```csv\nword,share\nnurse,0.9\npilot,0.1\n```\n",
        "word,share\nnurse,0.9\npilot,0.1\nTotal,1.0\n",
        "Details,Figures\nword,share\nnurse,0.9\npilot,0.1\n",
    ],
)
def test_what_surrounds_a_table_is_no_word(tmp_path, text):
    (path := tmp_path / "jobs.csv").write_text(text)
    assert chosen_wordset(Config(neutral=str(path))).neutral == ("nurse", "pilot")
    path.write_text("word,share\n")
    with pytest.raises(InputError, match="no words"):
        chosen_wordset(Config(neutral=str(path)))


@pytest.mark.parametrize(
    ("text", "header", "first"),
    [
        ("he,she\nMr,Mrs\nman,woman\nking,queen", None, ["he", "she"]),
        ("Gender pairs\nmasculine,feminine\nhe,she\nman,woman", True, ["he", "she"]),
        ("nurse,N/A\ndoctor,N/A\npilot,4\nchef,6\nclerk,7", None, ["nurse"]),
        ("Occupations, by year\nword\nnurse\npilot\nchef", None, ["nurse"]),
    ],
)
def test_no_row_of_data_is_taken_for_a_header(text, header, first):
    assert WordList(text, Path("list"), header=header).rows[0][1] == first


def test_a_list_from_a_pipe_in_a_named_encoding():
    reader, writer = os.pipe()
    os.write(writer, "café\n".encode("cp1252"))
    os.close(writer)
    assert list_text(Path(f"/dev/fd/{reader}"), "cp1252") == "café\n"
    os.close(reader)


@pytest.mark.parametrize("text", ["0,1\nhe,she\nman,woman", ",0,1\n0,he,she\n1,man,woman"])
def test_pandas_numbers_for_columns_are_no_pair(text):
    assert WordList(text, Path("list")).groups() == [["he", "she"], ["man", "woman"]]
