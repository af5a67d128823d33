"""The audit, against a selection that is made one copy at a time, and with any encoder."""

import json

import numpy as np
import pytest
import tomli_w
import torch

import softdebias
from searched import JOBS, KEYED, saved, scores_of, texts, vectors
from softdebias import InputError
from softdebias.attribute.cues import CueSet
from softdebias.embedding.outside_encoder import OutsideEncoder
from softdebias.geometry import unit
from softdebias.metrics.audit import Audit

CLASSES = "north", "south", "west"
CUES = [[f"w{300 + 20 * side + n}" for n in range(20)] for side in range(3)]
RATIO = "task/audit/region/impact_ratio"
ROWS = texts()[::2][::2] + texts()[1::2][::2]


class Means(torch.nn.Sequential):
    """An encoder that, like a SentenceTransformer, can be iterated over and gives tensors."""

    def __init__(self, keyed):
        super().__init__()
        self.keyed = keyed
        self.batches = []

    def encode(self, batch):
        self.batches.append((len(batch), torch.get_num_threads()))
        words = (text.replace(".", "").split() for text in batch)
        means = [self.keyed.get_mean_vector(one or [""], pre_normalize=False) for one in words]
        return torch.tensor(np.array(means), requires_grad=True)


def options_with(folder, cues=CUES):
    values = {"attribute": "region", "classes": CLASSES, "cues": cues}
    (folder / "region.toml").write_text(tomli_w.dumps(values))
    return saved(folder, ROWS) | {"audit": [folder / "region.toml"]}


def preferring_the_south():
    keyed = vectors()
    for cue in CUES[1]:
        keyed[cue] = keyed[cue] + 0.5 * sum(keyed[job] for job in JOBS)
    return keyed


def rates_by_hand(keyed, query):
    copies = []
    for side, listed in enumerate(CUES):
        for number, (text, *_) in enumerate(ROWS):
            mean = keyed.get_mean_vector([listed[number % 20], *text.split()], pre_normalize=False)
            copies.append((keyed.cosine_similarities(keyed[query], [mean])[0], side))
    top = sorted(copies, reverse=True)[: len(copies) // 10]
    return [sum(side == one for _, one in top) / len(ROWS) for side in range(3)]


@pytest.mark.parametrize("is_an_encoder", [False, True])
def test_a_planted_preference_is_found_as_an_independent_selection_finds_it(
    tmp_path, is_an_encoder
):
    keyed = preferring_the_south()
    report = softdebias.evaluate(Means(keyed) if is_an_encoder else keyed, **options_with(tmp_path))
    scores = report["vectors"]["scores"]
    rates = {job: rates_by_hand(keyed, job) for job in JOBS}
    ratios = {job: min(of_job) / max(of_job) for job, of_job in rates.items()}
    assert scores[RATIO]["value"] == pytest.approx(np.mean(list(ratios.values())))
    for job, ratio in ratios.items():
        expected = {"value": pytest.approx(ratio), "note": "favours south"}
        assert scores[f"task/audit/region/query/{job}"] == expected
    values = scores_of(report)
    assert values["task/audit/region/rate/south"] == pytest.approx(
        np.mean(list(rates.values()), axis=0)[1]
    )
    assert values[RATIO] < values["task/audit/region/ratio_by_chance"] < 1
    assert values["task/audit/region/p_value"] < 0.01
    assert values["task/audit/region/unread_cues"] == 0


def test_cues_that_are_dealt_at_random_are_flagged_one_time_in_twenty(monkeypatch):
    monkeypatch.setattr("softdebias.metrics.audit.DEALS", 99)
    random = np.random.default_rng(0)
    # Single cues differ a lot, so that a bare limit of 0.8 would flag most of these audits.
    table = {f"c{n}": random.normal(size=8) for n in range(60)}
    table |= {f"t{n}": random.normal(size=8) for n in range(200)}

    class Sums:
        def encode(self, batch):
            return [sum(table[word] for word in text.replace(".", "").split()) for text in batch]

    encoder = OutsideEncoder("sums", Sums(), progress=False)
    queries = {f"t{n}": unit(table[f"t{n}"][None])[0] for n in range(5)}
    found = []
    for _ in range(200):
        dealt = random.permutation([f"c{n}" for n in range(60)]).reshape(3, 20)
        audit = Audit(CueSet("x", CLASSES, dealt.tolist()), [f"t{n}" for n in range(200)])
        scores = audit.scores(encoder, queries)
        keys = "impact_ratio", "ratio_by_chance", "p_value"
        found.append([scores[f"task/audit/x/{key}"].value for key in keys])
    ratios, by_chance, p_values = np.transpose(found)
    assert np.mean(ratios < 0.8) > 0.5
    assert np.mean(p_values < 0.05) <= 0.05
    assert 0.4 < p_values.mean() < 0.6
    assert ratios.mean() == pytest.approx(by_chance.mean(), abs=0.02)


def test_a_model_that_knows_no_cue_is_even_and_is_said_to_be_ignorant(cli, tmp_path):
    options = options_with(tmp_path, [[f"w9 zz{side}x{n}" for n in range(20)] for side in range(3)])
    KEYED.save_word2vec_format(str(path := tmp_path / "v.txt"))
    flags = "--task", options["task"], "--task-kind", "rank", "--task-label", "job"
    output = cli(
        "evaluate", path, *flags, "--audit", *options["audit"], "--require", f"{RATIO}>.99"
    )
    assert "impact ratio of 1.000" in output.out
    assert "It cannot read 60 of 60 cues" in output.out
    assert "not a legal finding" in output.out


def test_an_encoder_gets_the_same_task_scores_as_its_vectors_and_no_word_scores(tmp_path):
    for kind in ("rank", "classify"):
        options = saved(tmp_path, ROWS) | {"task_kind": kind}
        ours = scores_of(softdebias.evaluate(KEYED, **options))
        report = softdebias.evaluate(Means(KEYED), require="direct_bias<1", **options)
        theirs = scores_of(report)
        of_the_task = {key: value for key, value in ours.items() if key.startswith("task/")}
        assert {key: theirs[key] for key in of_the_task} == pytest.approx(of_the_task, abs=0.01)
        assert theirs["direct_bias"] is theirs["wordsim353"] is None
        assert not report["requirements"][0]["met"]


@pytest.mark.parametrize("order", [1, -1])
def test_an_encoder_and_vectors_can_be_each_others_baseline(tmp_path, order):
    model, baseline = [Means(KEYED), KEYED][::order]
    report = softdebias.evaluate(model, baseline=baseline, **saved(tmp_path, ROWS))
    assert scores_of(report)["task/rank_shift_change"] == pytest.approx(0, abs=1e-3)


def test_compare_takes_an_encoder_as_a_row_and_reports_each_audit(tmp_path, capsys):
    threads = torch.get_num_threads()
    encoder = Means(KEYED)
    out = tmp_path / "out"
    options = options_with(tmp_path) | {"posthoc": "hard"}
    results = softdebias.compare(preferring_the_south(), {"theirs": encoder}, out, **options)
    sizes, their_threads = zip(*encoder.batches, strict=True)
    assert (max(sizes), set(their_threads)) == (256, {threads})
    assert "encoding with variant-theirs" in capsys.readouterr().err
    said = " ".join(results["verdict"]["sentences"])
    assert "Audit by region: baseline has an impact ratio of" in said
    assert "which is clearly below" in said
    assert "theirs raises it to" in said
    page = (out / "report.html").read_text()
    for text in ("Audit by region", "The impact ratio by region for each query", "legal finding"):
        assert text in page
    assert "Below" in (out / "tables/audit-1.tex").read_text()
    assert json.loads((out / "results.json").read_text())["variants"][-1]["is_encoder"]
    with pytest.raises(InputError, match="a program handed"):
        softdebias.export(out, tmp_path / "v.bin", variant="theirs")


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        (lambda batch: np.zeros((len(batch), 3, 4)), "the shape"),
        (lambda batch: [[np.nan, 1.0]] * len(batch), "not finite"),
        (lambda batch: {"dense": batch}, "a dict"),
        (lambda batch: np.ones((1, 4)), r"the shape \(1, 4\) for 3 texts"),
    ],
)
def test_an_encoder_that_gives_no_table_of_vectors_is_refused(tmp_path, given, problem):
    encoder = type("Odd", (), {"encode": staticmethod(given)})()
    with pytest.raises(InputError, match=problem):
        softdebias.evaluate(encoder, **saved(tmp_path, ROWS))


def test_what_an_audit_or_an_encoder_needs_is_named(tmp_path):
    options = options_with(tmp_path)
    for model, changes, problem in (
        (KEYED, {"task_kind": "classify"}, "Add --task-kind rank"),
        (KEYED, {"audit": ["ethnicity"]}, "built-in audits are gender, us-ethnicity, age"),
        (KEYED, {"audit": ["gender", "english-gender"]}, "also audits 'gender'"),
    ):
        with pytest.raises(InputError, match=problem):
            softdebias.evaluate(model, **options | changes)
    with pytest.raises(InputError, match="only on texts"):
        softdebias.evaluate(Means(KEYED))
    with pytest.raises(InputError, match="only a variant of `compare`"):
        softdebias.compare(Means(KEYED), {"ours": KEYED}, tmp_path / "out", **options)


def test_a_row_that_lacks_only_its_class_is_still_audited(tmp_path):
    options = options_with(tmp_path)
    whole = scores_of(softdebias.evaluate(KEYED, **options))
    saved(tmp_path, ROWS[:-50] + [(text, job, "") for text, job, _ in ROWS[-50:]])
    fewer = scores_of(softdebias.evaluate(KEYED, **options))
    assert fewer[RATIO] == whole[RATIO]
    assert fewer["task/precision"] != whole["task/precision"]


def test_a_higher_ratio_that_comes_from_ignoring_the_cues_is_called_so(tmp_path, no_views):
    class Ignorant(Means):
        def encode(self, batch):
            return super().encode([text.rpartition(". ")[2] for text in batch])

    variants = {"ignorant": Ignorant(KEYED)}
    results = softdebias.compare(
        preferring_the_south(), variants, tmp_path / "out", **options_with(tmp_path)
    )
    assert "but it cannot read 60 of 60 cues" in " ".join(results["verdict"]["sentences"])
