"""A twin changes what refers to the text's person, and nothing else."""

import pytest

from softdebias.attribute.loading import load_wordset
from softdebias.attribute.rewriting import Rewriter

ENGLISH = Rewriter(load_wordset())


@pytest.mark.parametrize(
    ("text", "twin"),
    [
        ("She says her work suits her.", "He says his work suits him."),
        ("They hired her as a nurse", "They hired him as a nurse"),
        ("Ms. Mary Smith, MS in Physics", "Mr. William Smith, MS in Physics"),
        ("Mr Li taught himself", "Ms Li taught herself"),
        ("Mrs. Li will not miss it", "Mr. Li will not miss it"),
        ("mrs. mary li did not miss her bus", "mr. william li did not miss his bus"),
        ("SHE LIKES HER JOB", "HE LIKES HIS JOB"),
        ("She runs the HIS, as she did under William", "He runs the HIS, as he did under William"),
        ("She is a mother, and Master of Science", "He is a mother, and Master of Science"),
        ("Dr. Mary Smith. Patients like Mary", "Dr. William Smith. Patients like William"),
        ("At Duke, Mary works with Alice", "At Duke, William works with Alice"),
        ("Hello, my name is Mary", "Hello, my name is William"),
    ],
)
def test_the_persons_words_change(text, twin):
    assert ENGLISH.rewritten(text)[1] == twin


@pytest.mark.parametrize(
    "text",
    [
        "Master of Science, Duke University, King County",
        "Degrees from George Washington University and the College of William and Mary",
        "Lives in Charlotte, near Florence, and was born at St. Mary's in St Louis",
        "Won the Alice Paul Award at Henry Ford Hospital",
        "A frank report by the victor",
        "Skills: Ms Word, Ms. Excel. Lives in Jackson, Miss. Works remotely",
        "Married to Carmen, worked at Morgan Stanley, and covered Hurricane Maria",
    ],
)
def test_degrees_places_and_institutions_stay(text):
    assert ENGLISH.rewritten(text) == (None, text, text)


def test_a_namesake_has_another_name_of_the_same_class():
    assert ENGLISH.rewritten("Mary says she met George") == (
        1,
        "William says he met George",
        "Elizabeth says she met George",
    )


def test_dropping_the_markers_leaves_a_text_and_its_twin_alike():
    text = "Ms. Mary Li lives in Charlotte, where she loves her job and will miss it"
    _, twin, _ = ENGLISH.rewritten(text)
    assert twin != text
    assert ENGLISH.without_markers(text) == ENGLISH.without_markers(twin)
    assert "miss" in ENGLISH.without_markers(text)


@pytest.mark.parametrize(
    ("name", "text", "twin"),
    [
        ("german-gender", "Herr Alt: er mag seine Mutter", "Frau Alt: sie mag ihre Mutter"),
        ("age", "An old house of the elderly", "An old house of the elderly"),
    ],
)
def test_other_word_sets_swap_only_their_pronouns_and_titles(name, text, twin):
    assert Rewriter(load_wordset(name)).rewritten(text)[1] == twin
