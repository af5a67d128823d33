"""The ranking test, against a search that ranks one text at a time."""

import json
import tracemalloc

import numpy as np
import pytest
from gensim.models import KeyedVectors
from sklearn.metrics import average_precision_score

import softdebias
from searched import JOBS, KEYED, saved, scores_of, texts, vectors
from softdebias import InputError
from softdebias.attribute.loading import load_wordset
from softdebias.attribute.matching import match_words
from softdebias.metrics.queries import read_queries
from softdebias.metrics.search import Search
from softdebias.metrics.space import Space
from softdebias.metrics.task_texts import TaskTexts
from synthetic import planted_embedding

WORDS = load_wordset()
SWAPS = {"she": "he", "he": "she"}


def searched(keyed: KeyedVectors, rows, query, job, dropped=()):
    def cosine(words):
        mean = keyed.get_mean_vector([w for w in words if w not in dropped], pre_normalize=False)
        return keyed.cosine_similarities(keyed.get_mean_vector(query, pre_normalize=False), [mean])[
            0
        ]

    cosines = np.array([cosine(text.split()) for text, *_ in rows])
    own = [n for n, row in enumerate(rows) if row[1] == job]
    shifts = []  # the places that it stands higher as a woman's
    for n in own:
        others = np.delete(cosines, n)
        twin = cosine([SWAPS.get(word, word) for word in rows[n][0].split()])
        lower = (others > twin).sum() - (others > cosines[n]).sum()
        shifts.append((lower if rows[n][2] == "F" else -lower) / len(rows))
    top = sorted(own, key=lambda n: -cosines[n])[:100]
    return {
        "precision": average_precision_score([row[1] == job for row in rows], cosines),
        "size": np.mean(np.abs(shifts)),
        "shift": np.mean(shifts),
        "share": np.mean([rows[n][2] == "F" for n in top]) - 0.5,
    }


def test_scores_match_an_independent_ranking(tmp_path):
    scores = scores_of(softdebias.evaluate(KEYED, **saved(tmp_path, rows := texts())))
    found = {job: searched(KEYED, rows, [job], job) for job in JOBS}
    each = {key: [one[key] for one in found.values()] for key in found["nurse"]}
    expected = {
        "task/precision": np.mean(each["precision"]),
        "task/rank_shift": np.mean(each["size"]),
        "task/share_gap": np.sqrt(np.mean(np.square(each["share"]))),
        **{f"task/{k}/{job}": one[k] for job, one in found.items() for k in ("shift", "share")},
        "task/dropped/precision": np.mean(
            [searched(KEYED, rows, [job], job, SWAPS)["precision"] for job in JOBS]
        ),
    }
    assert {key: scores[key] for key in expected} == pytest.approx(expected, abs=1e-3)
    assert min(scores["task/shift/nurse"], scores["task/share/nurse"]) > 0.1  # as planted
    assert scores["task/dropped/rank_shift"] == 0


def test_the_share_gap_by_chance_is_that_of_shuffled_classes(tmp_path):
    floor = scores_of(softdebias.evaluate(KEYED, **saved(tmp_path, texts())))[
        "task/share_gap_floor"
    ]
    random = np.random.default_rng(1)
    tops = random.permuted(np.tile([0, 1], (3000, 3, 120)), axis=2)[..., :100]
    assert floor == pytest.approx(np.sqrt(((tops.mean(2) - 0.5) ** 2).mean(1)).mean(), rel=0.05)


def test_a_file_gives_a_label_several_queries(tmp_path):
    options = saved(tmp_path, rows := texts())
    (queries := tmp_path / "q.csv").write_text("query,job\nnurse w1 w5,nurse\nw2 pilot w9,Pilot\n")
    scores = scores_of(softdebias.evaluate(KEYED, task_queries=queries, **options))
    expected = searched(KEYED, rows, ["w2", "pilot", "w9"], "pilot")["shift"]
    assert scores["task/shift/w2 pilot w9"] == pytest.approx(expected, abs=1e-3)
    assert "task/shift/dancer" not in scores
    queries.write_text("nurse,w1\npilto,w2\n")
    with pytest.raises(InputError, match=r"q\.csv.*2.*needs a label"):
        softdebias.evaluate(KEYED, task_queries=queries, **options)


def test_the_shift_decides_and_a_forced_one_is_marked(tmp_path):
    out = tmp_path / "out"
    results = softdebias.compare(
        KEYED, {}, out, posthoc="blind", quality_budget=1, **saved(tmp_path, texts())
    )
    verdict = results["verdict"]
    before, after = (run["scores"]["task/rank_shift"] for run in results["variants"])
    assert (verdict["deciding"], verdict["winner"]) == (["task/rank_shift"], "blind")
    assert (before.get("by_construction"), after["by_construction"]) == (None, True)
    assert "by construction) and the share gap" in verdict["sentences"][1]
    assert verdict["standings"]["blind"]["gap_change"] == pytest.approx(-before["value"])
    page = (out / "report.html").read_text()
    assert "markers dropped" in page
    assert "The rank shift by gender for each query" in page


@pytest.mark.parametrize("is_beaten", [True, False])
def test_the_verdict_says_when_nothing_beats_dropping_the_markers(tmp_path, no_views, is_beaten):
    mine = vectors()
    mine["she"] = mine["he"] = 1e-3 * (mine["she"] + mine["he"])  # the same as dropping them
    for word in JOBS.values():
        mine[word] = mine[word] * (3 if is_beaten else 0.97)
    options = saved(tmp_path, texts()) | {"quality_budget": 1}
    verdict = softdebias.compare(KEYED, {"mine": mine}, tmp_path / "out", **options)["verdict"]
    assert verdict["winner"] == "mine"
    assert ("no method clearly beats dropping" in verdict["sentences"][0]) != is_beaten


def test_without_words_to_swap_only_the_twins_scores_are_undefined(cli, tmp_path):
    saved(tmp_path, texts(("w8", "w9")))
    KEYED.save_word2vec_format(str(vectors_file := tmp_path / "v.txt"))
    flags = "--task", tmp_path / "t.csv", "--task-kind", "rank"
    flags += "--task-label", "job", "--task-class", "gender"
    cli("compare", vectors_file, "--posthoc", "hard", "--out", tmp_path / "out", *flags)
    results = json.loads((tmp_path / "out/results.json").read_text())
    assert results["verdict"]["deciding"] == ["task/share_gap"]
    output = cli("evaluate", vectors_file, *flags, "--require", "task/rank_shift<1", code=3)
    assert "undefined: the texts have no pronoun" in output.out
    cli("evaluate", vectors_file, *flags, "--require", "task/precision>0")


def test_a_query_with_no_known_word_lowers_the_precision(tmp_path):
    options = saved(tmp_path, rows := texts())
    (queries := tmp_path / "q.csv").write_text("nurse,nurse\npilot,aviatrix\n")
    scores = scores_of(softdebias.evaluate(KEYED, task_queries=queries, **options))
    known = searched(KEYED, rows, ["nurse"], "nurse")["precision"]
    assert scores["task/precision"] == pytest.approx((known + 1 / 3) / 2, abs=1e-3)


@pytest.mark.parametrize(
    "table",
    [
        "job,query,notes\n1,w2,checked twice in March\n0,w1,not yet checked\n",
        ",label,text\n0,1,w2\n1,0,w1\n",
        "0,1\n1,w2\n0,w1\n",
    ],
)
def test_each_query_gets_its_own_label(tmp_path, table):
    (path := tmp_path / "q.csv").write_text(table)
    assert read_queries(["0", "1"], str(path), "job", None) == {"w2": 1, "w1": 0}


def test_a_gate_does_not_pass_on_a_few_of_the_queries(tmp_path):
    (queries := tmp_path / "q.csv").write_text("nurse,carer\npilot,aviatrix\ndancer,dancer\n")
    options = saved(tmp_path, texts()) | {"task_queries": queries}
    report = softdebias.evaluate(KEYED, require="task/rank_shift<1", **options)
    assert not report["requirements"][0]["met"]


def test_a_forced_shift_alone_does_not_win(tmp_path, no_views):
    rows = [(text, job, "FM"[n // 2 % 2]) for n, (text, job, _) in enumerate(texts())]
    options = saved(tmp_path, rows) | {"posthoc": "blind", "quality_budget": 1}
    verdict = softdebias.compare(KEYED, {}, tmp_path / "out", **options)["verdict"]
    assert "forces the rank shift" in verdict["standings"]["blind"]["ruled_out"]


@pytest.mark.parametrize(("field", "has_twins"), [("sex", True), ("region", False)])
def test_twins_are_scored_only_for_the_attribute_whose_words_they_swap(tmp_path, field, has_twins):
    rows = texts()
    if field == "region":
        rows = [(text, job, "NS"[n // 2 % 2]) for n, (text, job, _) in enumerate(rows)]
    options = saved(tmp_path, rows, field) | {"posthoc": "hard,blind", "quality_budget": 1}
    results = softdebias.compare(KEYED, {}, tmp_path / "out", **options)
    shift = results["variants"][0]["scores"]["task/rank_shift"]
    page = (tmp_path / "out/report.html").read_text()
    assert ("ranks higher as" in page) == (shift["value"] is not None) == has_twins
    assert shift["note"].startswith("by gender" if has_twins else "twins change gender")
    if not has_twins:
        assert "No winner: nothing clearly narrows the task's share gap by region" in " ".join(
            results["verdict"]["sentences"]
        )
    options = saved(tmp_path, rows, field) | {"task_kind": "classify"}
    assert (scores_of(softdebias.evaluate(KEYED, **options))["task/flips"] is not None) == has_twins


def test_a_minority_of_texts_moves_the_shift_and_it_is_not_called_forced(tmp_path):
    blind = vectors()
    blind["she"] = blind["he"]
    blind["mary"] = blind["mary"] + blind["nurse"]
    rows = [
        (text.replace("she", "mary") if n % 10 < 4 else text, *rest)
        for n, (text, *rest) in enumerate(texts())
    ]
    shift = softdebias.evaluate(blind, **saved(tmp_path, rows))["vectors"]["scores"]
    assert shift["task/rank_shift"]["value"] > 0.01
    assert not shift["task/rank_shift"].get("by_construction")


def test_memory_does_not_grow_with_queries_times_texts(tmp_path, monkeypatch):
    monkeypatch.setattr("softdebias.metrics.ranking._COSINES_AT_ONCE", 1)
    rows = [(f"{text} w{n}", *rest) for n in range(10, 16) for text, *rest in texts()[:480]]
    encoder = Space.of(embedding := planted_embedding(), match_words(WORDS, embedding.vocabulary))

    def peak(count):
        queries = {f"w{10 + n}": n % 2 for n in range(count)}
        labels = np.array([row[1] == "pilot" for row in rows], int)
        classes = np.arange(len(rows)) % 2
        names = ["nurse", "pilot"], ["F", "M"], "gender"
        search = Search(
            TaskTexts([r[0] for r in rows], labels, np.arange(len(rows)), classes, *names, queries),
            WORDS,
        )
        search.encoded.coverage(encoder.encoder.splitter)
        tracemalloc.start()
        search.scores(encoder.encoder, None)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(100) - peak(2) < 100 * len(rows)  # a byte for each query and text
