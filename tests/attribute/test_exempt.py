"""A word that rightly has the attribute keeps it, and no other word does."""

from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from softdebias.attribute.exempt import exempt_mask
from softdebias.attribute.loading import load_wordset
from softdebias.attribute.matching import match_words
from softdebias.attribute.wordset import WeatTest, WordSet
from softdebias.config import WORD_SETS, Config
from softdebias.embedding.embedding import Embedding
from softdebias.experiment.chosen import chosen_wordset
from softdebias.geometry import unit
from softdebias.words.vocabulary import Vocabulary
from synthetic import edited, planted_embedding, words_of


def exempt_among(wordset, words):
    mask = exempt_mask(wordset, Vocabulary(words))
    return [word for word, is_exempt in zip(words, mask, strict=True) if is_exempt]


@pytest.mark.parametrize(
    ("name", "specific", "others"),
    [
        (
            "english-gender",
            "mr. Mrs. half-sister young_woman ex-wife's mother-in-law Mrs._Smith women's_soccer "
            "ladies' newswoman great-granddaughter batsman",
            "dr. . _ ' man-made pit_bull near-miss Stephen_King master_degree witch_hunt human "
            "Goodman smother midwife nurse feminist head_nurse",
        ),
        (
            "english-gender",
            "mammogram miscarriage testatrix prophetesses prostate_cancer Ovarian_Cyst "
            "breast-feeding cervical_cancer vaginoplasty prostatectomies",
            "master_plan bull_market duke_university lord_mayor cervical_spine breastplate "
            "sperm_whale gynecologist obstetricians breast_surgeons lactation_consultant testator",
        ),
        (
            "german-gender",
            "Fehlgeburten Eierstöcken Prostatakrebs Schwangerschaftswoche Risikoschwangerschaft",
            "Hebamme Gynäkologe Frauenarzt Brustkorb Muttersprache",
        ),
        (
            "german-gender",
            "mama Papa gattin Braut witwe Stiefmutter hausfrau Kaufmann geschäftsmann Ingenieurin "
            "Journalistinnen Zahnärztin Ex-Frau gräfin",
            "Berlin Medizin Termin Benzin Martin darin worin gewinnen Cholesterin Perlmutter "
            "Hoffmann jedermann Fotograf lehrer_innen Ingenieur Schürze",
        ),
        ("religion", "rabbis kosher bishop Shiite anti-Muslim", "terrorist bagel Baghdad"),
        ("religion", "Mecca Lourdes surah Lutheranism Catholic_school", "Mohamed Easter_egg"),
        ("age", "neonatal pension_fund teen_pregnancy", "dementia pediatrician child_process"),
        ("age", "toddlers middle-aged ten-year-old young_adults", "old-fashioned obsolete"),
    ],
)
def test_the_built_in_sets_tell_specific_words_from_their_false_friends(name, specific, others):
    assert exempt_among(load_wordset(name), f"{specific} {others}".split()) == specific.split()


@pytest.mark.parametrize("name", WORD_SETS)
def test_no_built_in_set_exempts_a_word_that_it_scores(name):
    wordset = load_wordset(name)
    assert not exempt_among(wordset, wordset.never_exempt)


@pytest.mark.parametrize(
    "lists",
    [
        {"neutral": ("best man",)},
        {"debias_only": ("best man",)},
        {"weat": (WeatTest("t", ("best man",), ("host",), ("man",), ("woman",)),)},
        {"except_endings": ("best-man",)},
    ],
)
def test_a_listed_word_wins_over_a_rule(lists):
    wordset = WordSet(name="", definitional=(("man", "woman"),))
    words = ["best_man", "old_man"]
    assert exempt_among(wordset, words) == words
    assert exempt_among(replace(wordset, **lists), words) == ["old_man"]


@pytest.mark.parametrize(
    ("entry", "exempt"),
    [
        ("breast*", ["breast_milk", "breastplate"]),
        ("breast-*", ["breast_milk"]),
        ("breast", ["abreast"]),
        ("*", []),
    ],
)
def test_a_star_makes_an_ending_a_beginning(entry, exempt):
    wordset = WordSet(
        name="", definitional=(("man", "woman"),), exempt_endings=(entry,), neutral=("surgeon",)
    )
    words = ["breast_milk", "breastplate", "abreast", "breast_surgeon", "table"]
    assert exempt_among(wordset, words) == exempt


def test_a_full_stop_after_a_word_is_only_a_spelling():
    vocabulary = Vocabulary(["mr.", "st.", "st", "3.", "u.s."])
    found = [vocabulary.find(word) for word in ("Mr", "st", "st.", "3", "u.s")]
    assert found == [0, 2, 1, None, None]


def test_hard_debiasing_leaves_such_words_their_gender():
    planted = planted_embedding()
    added = ["mrs.", "half-sister", "young_woman", "head_nurse"]
    she = planted.vectors[planted.vocabulary.rows["she"]]
    vectors = np.vstack([planted.vectors, *[she] * len(added)])
    embedding = Embedding(Vocabulary([*planted.vocabulary.words, *added]), vectors)
    *kept, lost = unit(edited("hard", vectors, words_of(embedding)))[-len(added) :, 0]
    assert max(kept) < -0.4
    assert abs(lost) < 0.1


def test_the_stored_word_sets_exempt_by_ending_from_version_3():
    stored = Path(__file__).parents[1] / "stored"
    words = ["her", "newswoman", "smother"]
    assert exempt_among(load_wordset(stored / "version-2/words.toml"), words) == words[:1]
    assert exempt_among(load_wordset(stored / "version-3/words.toml"), words) == words[:2]


def test_a_files_own_neutral_word_wins_over_a_list_that_it_extends(tmp_path):
    path = tmp_path / "words.toml"
    path.write_text('extends = "english-gender"\nneutral = ["batsman"]')
    assert exempt_among(load_wordset(), ["batsman", "oarsman"]) == ["batsman", "oarsman"]
    assert exempt_among(load_wordset(path), ["batsman", "oarsman"]) == ["oarsman"]
    assert load_wordset(path).neutral == ("batsman",)


@pytest.mark.parametrize(
    ("pairs", "exempt"),
    [
        ("she/he\ngal/guy\nze/zo", {"queen", "widow", "half-sister"}),
        ("mann/frau\nvater/mutter", {"mama"}),
        ("north/south\neast/west", set()),
    ],
)
def test_pairs_of_a_built_in_attribute_keep_its_exempt_words(tmp_path, pairs, exempt):
    (tmp_path / "pairs.txt").write_text(pairs)
    wordset = chosen_wordset(Config(pairs=str(tmp_path / "pairs.txt")))
    words = ["queen", "widow", "half-sister", "nurse"] + ["mama"] * ("mann" in pairs)
    debiased = match_words(wordset, Vocabulary(words)).debiased
    assert {word for word, moves in zip(words, debiased, strict=True) if not moves} == exempt
