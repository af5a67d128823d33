"""Users' own quality tests score as gensim scores them, however they are saved."""

from pathlib import Path

import numpy as np
import pytest

import softdebias
from softdebias.api.conversions import keyed_vectors
from softdebias.errors import InputError
from softdebias.geometry import unit
from softdebias.metrics.benchmarks import read_benchmark
from softdebias.metrics.quality import QualityTests
from softdebias.words.vocabulary import Vocabulary
from synthetic import planted_embedding

PAIRS = [["BÄR", "WOLF", "7.5"], ["NEW_YORK", "STADT", "-1"], ["TAG", "NACHT", "3.25"]]
ANALOGIES = [["MANN", "FRAU", "KÖNIG", "KÖNIGIN"], ["ER", "SIE", "SOHN", "TOCHTER"]]
SAVED = {
    "# a\tb\tscore\nBär\tWolf\t7.5\nNew York\tStadt\t-1\nTag\tNacht\t3.25\n": PAIRS,
    "Bär Wolf 7.5\nNew_York Stadt -1\n\nTag  Nacht 3.25": PAIRS,
    "Titel;;\nWort 1;Wort 2;Wert\nBär;Wolf;7,5\nNew York;Stadt;-1\n;;\nTag;Nacht;3,25\n": PAIRS,
    "id,a,b,POS,Sim,sd\n1,Bär,Wolf,N,7.5,1\n2,New York,Stadt,N,-1,2\n3,Tag,Nacht,N,3.25,1": PAIRS,
    ": family\nMann Frau König Königin\n: more, other\ner sie Sohn Tochter\n": ANALOGIES,
    "a,b,c,d\nMann,Frau,König,Königin\ner,sie,Sohn,Tochter\n": ANALOGIES,
}
REFUSED = {
    "": "empty",
    "a b\nc d\n": "two words and a rating",
    "x,y,1,2\nz,w,3,4\n": "which of the 2 columns",
    "x,y,1\nz,w,n/a\nu,v,2\n": "line 2: 'n/a' is no rating",
    "x y z w\nx y z\nu v w x\n": "line 2",
}


@pytest.mark.parametrize("text", SAVED)
def test_an_ordinary_file(tmp_path, text):
    (tmp_path / "test").write_text(text)
    assert read_benchmark(tmp_path / "test", None) == SAVED[text]


@pytest.mark.parametrize("text", REFUSED)
def test_a_doubtful_file(tmp_path, text):
    (tmp_path / "test").write_text(text)
    with pytest.raises(InputError, match=REFUSED[text]):
        read_benchmark(tmp_path / "test", None)


def test_scores_equal_gensims_and_count_towards_the_budget(tmp_path):
    keyed, random = keyed_vectors(planted_embedding()), np.random.default_rng(0)
    picks = [[f"w{n}" for n in random.choice(900, 3, replace=False)] for _ in range(40)]
    ratings, analogies = Path(tmp_path, "mine.tsv"), Path(tmp_path, "mine too.txt")
    ratings.write_text("".join(f"{a}\t{b}\t{keyed.similarity(a, b):.1f}\n" for a, b, _ in picks))
    answers = [keyed.most_similar([b, c], [a])[n % 2][0] for n, (a, b, c) in enumerate(picks)]
    lines = (" ".join([*words, answer]) for words, answer in zip(picks, answers, strict=True))
    analogies.write_text(": all\n" + "\n".join(lines))
    options = {"benchmark": [ratings, analogies], "posthoc": "inlp-9"}
    results = softdebias.compare(keyed, {}, tmp_path / "out", **options)
    scores = results["variants"][0]["scores"]
    assert scores["benchmark/mine"]["value"] == pytest.approx(
        keyed.evaluate_word_pairs(ratings)[1][0]
    )
    assert (
        scores["benchmark/mine_too"]["value"] == keyed.evaluate_word_analogies(analogies)[0] == 0.5
    )
    standing = results["verdict"]["standings"]["inlp-9"]
    assert "budget" in standing["ruled_out"]
    assert standing["quality_test"].startswith("benchmark/mine")


ANALOGIES = [[letter + "x" * length for letter in "abcd"] for length in range(1, 20)]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("word1,word2,word3,target", "{1}"),
        (",word1,word2,word3,word4,type", "{0},{1},family"),
        ("type,word1,word2,word3,word4", "family,{1}"),
        ("0,1,2,3", "{1}"),
        ("", "family,{1}"),
        ("", "{0},{1}"),
    ],
)
def test_further_columns_beside_analogies(tmp_path, header, row):
    rows = (row.format(number, ",".join(words)) for number, words in enumerate(ANALOGIES))
    (tmp_path / "a.csv").write_text("\n".join([header, *rows]))
    expected = [[word.upper() for word in words] for words in ANALOGIES]
    assert read_benchmark(tmp_path / "a.csv", None) == expected


def test_the_rating_among_simlexs_own_columns(tmp_path):
    header = "word1\tword2\tPOS\tSimLex999\tconcQ\tSimAssoc333\tSD(SimLex)\n"
    (tmp_path / "a").write_text(header + "old\tnew\tA\t1.58\t2\t1\t0.41\n" * 3)
    assert read_benchmark(tmp_path / "a", None)[0] == ["OLD", "NEW", "1.58"]


def test_any_of_several_answers_counts():
    vectors = np.array([[1, 0, 0], [1, 1, 0], [0, 0, 1], [0, 1, 1], [-1, -1, -1.0]])
    items = [["A", "B", "C", "E/D"]] * 6 + [["A", "B", "C", "UNKNOWN/E"]] * 6
    tests = QualityTests(Vocabulary(list("abcde")), {"mine": items})
    assert tests.counts["mine"] == (12, 12)
    assert tests.scores(unit(vectors))["mine"].value == 0.5
