"""The built-in cues, and files of cues as users write them."""

import json
import re

import pytest

from softdebias.attribute.checks import MAX_CUES
from softdebias.attribute.cues import load_cues
from softdebias.attribute.loading import load_wordset
from softdebias.config import AUDIT_SETS
from softdebias.errors import InputError
from softdebias.notices import collected_warnings

AGE = 'attribute = "age"\nclasses = ["young", "old"]\n'
LISTS = 'cues = [["2020", "2021"], ["1980", "1981"]]\n'
TABLE = '[cues]\nold = ["1980", "1981"]\nyoung = ["2020", "2021"]\n'
YEARS = (("2020", "2021"), ("1980", "1981"))
GENDER = 'extends = "english-gender"\n'


@pytest.fixture
def written(tmp_path):
    def write(text, name="cues.toml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return str(tmp_path / name)

    return write


def parts(audit, place):
    return [[cue.split()[place] for cue in cues] for cues in load_cues(audit).cues]


@pytest.mark.parametrize("name", AUDIT_SETS)
def test_a_built_in_audit_has_forty_different_cues_for_each_class(name):
    with collected_warnings() as warnings:
        audit = load_cues(name)
    assert (audit.attribute, list(warnings)) == (name, [])
    assert [len(cues) for cues in audit.cues] == [40] * len(audit.classes)
    assert len(set(sum(audit.cues, ()))) == 40 * len(audit.classes)


def test_gender_cues_share_surnames_and_have_no_fitted_name():
    men, women = parts("gender", 1)
    assert men == women
    first = {name for names in parts("gender", 0) for name in names}
    assert len(first) == 80
    assert first.isdisjoint([*sum(load_wordset().names, ()), *men])


def test_ethnicity_cues_use_each_name_once():
    assert load_cues("us-ethnicity").classes == ("White", "Black", "Hispanic", "Asian")
    for place in (0, 1):
        assert len({name for names in parts("us-ethnicity", place) for name in names}) == 160


def test_ethnicity_cues_alternate_women_and_men_as_far_as_our_lists_know():
    men, women = (
        {*fitted, *cued}
        for fitted, cued in zip(load_wordset().names, parts("gender", 0), strict=True)
    )
    for names in parts("us-ethnicity", 0):
        assert men.isdisjoint(names[::2])
        assert women.isdisjoint(names[1::2])


def test_age_cues_differ_only_in_their_number():
    for young, old in zip(*load_cues("age").cues, strict=True):
        assert re.sub(r"\d", "0", young) == re.sub(r"\d", "0", old)
        first, second = (int(re.search(r"\d+", cue)[0]) for cue in (young, old))
        assert second - first == (-32 if first > 1900 else 32)


@pytest.mark.parametrize(
    "text",
    [
        AGE + LISTS,
        AGE + TABLE,
        AGE + LISTS.replace('"', ""),
        AGE + TABLE.replace('"', ""),
        "\ufeff" + (AGE + TABLE).replace("\n", "\r\n"),
        json.dumps({"attribute": "age", "classes": ["young", "old"], "cues": YEARS}),
        json.dumps({"attribute": "age", "cues": {"young": [2020, 2021], "old": [1980, 1981]}}),
        'extends = "age"\n' + TABLE,
        GENDER + AGE + TABLE,
    ],
)
def test_every_way_of_writing_cues_gives_the_same(written, text):
    audit = load_cues(written(text, "cues.json" if text.startswith("{") else "cues.toml"))
    assert (audit.attribute, audit.classes, audit.cues) == ("age", ("young", "old"), YEARS)


def test_a_table_does_not_turn_the_inherited_classes(written):
    words = load_wordset(written(GENDER + '[cues]\nfemale = ["Ann"]\nmale = ["Bob"]'))
    assert (words.classes, words.cues) == (("male", "female"), (("Bob",), ("Ann",)))


def test_cues_are_inherited_only_under_their_own_labels(written):
    assert load_cues(written(GENDER)) == load_cues("gender")
    assert not load_wordset(written(GENDER + 'classes = ["men", "women"]')).cues


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (AGE, "nothing to audit by"),
        (AGE + "cues = []", "nothing to audit by"),
        (LISTS, "needs `attribute` and `classes`."),
        (TABLE, "needs `attribute`."),
        ('attribute = "age"\n' + LISTS, "needs `classes`."),
        (AGE.replace('"age"', '"a/b"') + LISTS, "without a slash"),
        (AGE + 'cues = [["a"], ["b"], ["c"]]', "line 3: `cues` must have one list for each"),
        ('attribute = "age"\n[cues]\nold = ["a"]', "two or more"),
        (AGE.replace("old", "young") + LISTS, "different `classes`"),
        (AGE + 'cues = [["a b"], ["a  b"]]', "'a b' is listed 2 times"),
        (AGE + 'cues = [["a"], ["?"]]', "no letter or digit"),
        (AGE + 'cues = [["a"], []]', "one list for each class"),
        (AGE + 'cues = [["a"], [true]]', "one list for each class"),
        (AGE + 'cues = ["a", "b"]', "one list for each class"),
        (AGE + 'cues = "names.csv"', "one list for each class"),
        (AGE + '[cues]\nyoung = "a, b"\nold = ["c"]', "the cues of 'young' must be a list"),
        (AGE + TABLE.replace("old", "Old"), "['Old', 'young'], but the classes are"),
        ("classes = 2\n" + TABLE, "write `classes` as names"),
        ('classes = [1, 2]\n[cues]\n1 = ["a"]\n2 = ["b"]', "write `classes` as names"),
        (AGE + LISTS.replace("cues", "cue"), "Did you mean `cues`?"),
        ("format_version = 5\n" + AGE + LISTS, "upgrade softdebias"),
        ('extends = "us-ethnicity"', "`extends` can only be"),
        (GENDER + TABLE, "or remove `extends`"),
        (GENDER + AGE, "and so are its cues"),
        (GENDER + 'classes = ["female", "male"]', "and so are its cues"),
        (GENDER + 'classes = ["young", "old"]\n' + LISTS, "name the `attribute`"),
        (
            GENDER + 'attribute = "x"\nclasses = ["a", "b", "c"]\ncues = [[1], [2], [3]]',
            "remove `extends`",
        ),
        pytest.param(AGE + f"cues = [{list(range(MAX_CUES))}, ['a']]", "Take a sample", id="many"),
    ],
)
def test_a_faulty_file_is_refused_with_its_mend(written, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_cues(written(text))


@pytest.mark.parametrize("name", ["ethnicity", "age.toml", "religion"])
def test_a_name_that_is_no_audit_gets_the_built_in_ones(name):
    with pytest.raises(InputError, match="built-in audits are gender, us-ethnicity, age"):
        load_cues(name)


def test_a_plain_list_is_no_audit(written):
    with pytest.raises(InputError, match="TOML or JSON file with the key `cues`"):
        load_cues(written("young,old\n2020,1980\n", "cues.csv"))


def test_cues_alone_cannot_debias(written):
    for name in (written(AGE + LISTS), "us-ethnicity"):
        with pytest.raises(InputError, match="is for --audit"):
            load_wordset(name)


def test_uneven_and_short_lists_are_warned_of(written):
    with collected_warnings() as warnings:
        audit = load_cues(written(AGE + "cues = [[2020, 2021, 2022], [1980, 1981]]"))
    assert audit.cues == YEARS
    uneven, few = warnings
    assert "only its first 2 are used" in uneven
    assert "List 20 or more" in few
