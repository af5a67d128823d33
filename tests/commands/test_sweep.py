"""`sweep` and `demo`, and what they leave for TensorBoard."""

import json
import re

import pytest
from gensim.models import KeyedVectors
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata

import softdebias
from softdebias.commands import demo
from softdebias.embedding.reading import read_vectors
from softdebias.methods.training.projection import Projection
from softdebias.metrics.residual import residual_bias
from softdebias.metrics.space import Space
from synthetic import QUICK, words_of

NAMES = ["lambda-0", "lambda-0.01", "lambda-10", "pca-1", "pca-3", "hard", "neutralize"]


def events_of(folder):
    return EventAccumulator(str(folder), size_guidance={"scalars": 0}).Reload()


def test_every_variant_is_scored_and_every_trained_one_has_vectors(sweep):
    assert list(sweep.variants) == [(name, seed) for seed in (0, 1) for name in NAMES]
    for (name, seed), variant in sweep.variants.items():
        assert (variant["scores"]["held_out_loss"]["value"] is None) == ("lambda" not in name)
        assert variant["scores"]["direct_bias"].get("by_construction", False) == (
            "lambda" not in name
        )
        if "lambda" in name:
            assert variant["vectors"] == f"{name}/seed-{seed}/vectors.bin"
            assert KeyedVectors.load_word2vec_format(sweep.out / variant["vectors"], binary=True)[
                "he"
            ].any()
    bias = [sweep.score(name, "direct_bias") for name in NAMES[:3]]
    assert bias == sorted(bias, reverse=True)


def test_branches_stay_closer_to_their_baseline_than_another_seed_does(sweep):
    (floor,) = sweep.results["noise_floor"]
    assert sweep.score("lambda-0.01", "displacement") < floor["scores"]["displacement"]["value"] / 2
    assert (
        sweep.score("lambda-0.01", "neighbour_stability")
        > floor["scores"]["neighbour_stability"]["value"]
    )


def test_labels_come_from_another_seeds_baseline(sweep):
    baselines = [read_vectors(sweep.out / f"lambda-0/seed-{seed}/vectors.bin") for seed in (0, 1)]
    own, other = (Space(baseline.vectors, words_of(baseline)) for baseline in baselines)
    key = "residual/neighbour_correlation"
    assert sweep.score("lambda-0", key) == pytest.approx(residual_bias(own, other)[key].value)
    assert sweep.score("lambda-0", key) != pytest.approx(residual_bias(own, own)[key].value)


@pytest.mark.usefixtures("no_probes", "few_strides")
def test_one_after_another_gives_the_same_bytes_as_side_by_side(cli, corpus, sweep, tmp_path):
    output = cli(
        "sweep", corpus, "--out", tmp_path, *QUICK, "--lambdas", 10, "--threads", 1, "--verbose"
    )
    for variant in ("lambda-0/seed-0", "lambda-0/seed-1", "lambda-10/seed-0"):
        path = f"{variant}/vectors.bin"
        assert (tmp_path / path).read_bytes() == (sweep.out / path).read_bytes()
    assert f"tensorboard --logdir {tmp_path}" in output.out
    assert "another seed" in output.out
    assert events_of(tmp_path / "noise-floor/seed-1").Scalars("training/loss")
    assert not list(tmp_path.glob("lambda-0/seed-1/events*"))


def test_tensorboard_has_the_curves_and_ends_on_the_results(sweep):
    for (name, seed), variant in sweep.variants.items():
        events = events_of(sweep.out / name / f"seed-{seed}")
        bias = events.Scalars("bias/direct")
        assert bias[-1].value == pytest.approx(variant["scores"]["direct_bias"]["value"], abs=1e-6)
        if "lambda" in name:
            loss = events.Scalars("training/loss")
            assert len(bias) > 10
            assert loss[-1].value < loss[0].value
            assert len(events.Scalars("training/penalty")) == len(bias) - 1
        else:
            assert [event.step for event in bias] == [0, bias[-1].step]
        content = events.PluginTagToContent("hparams")[metadata.SESSION_START_INFO_TAG]
        trial = metadata.parse_session_start_info_plugin_data(content)
        assert trial.group_name.startswith(f"{name} in {sweep.out.name}")
        assert trial.hparams["method"].string_value == variant["method"]
    assert "comparison/metrics-against-lambda" in events_of(sweep.out / "verdict").Tags()["images"]
    projector = (sweep.out / "summary/projector_config.pbtxt").read_text()
    assert projector.count("tensor_name") == len(NAMES)


@pytest.mark.usefixtures("no_probes", "few_strides")
def test_options_can_be_varied_beside_lambda(cli, corpus, tmp_path):
    varied = ("--vary", "swap=0,0.5", "--vary", "refit=false,true", "--pca-ks", "1,99")
    output = cli("sweep", corpus, "--out", tmp_path, *QUICK, "--lambdas", 1, *varied)
    variants = json.loads((tmp_path / "results.json").read_text())["variants"]
    assert [variant["name"] for variant in variants] == [
        *("lambda-0", "lambda-1", "lambda-1_refit", "lambda-1_swap-0.5"),
        *("lambda-1_refit_swap-0.5", "pca-1", "hard", "hard-names", "neutralize"),
    ]
    assert len({path.read_bytes() for path in tmp_path.glob("*/seed-0/vectors.bin")}) == 5
    assert "pca-99 is left out" in output.err
    assert max(len(line) for line in output.raw.splitlines() if str(tmp_path) not in line) <= 100
    assert "another seed" not in output.out


@pytest.mark.usefixtures("no_probes", "few_strides")
def test_any_training_option_can_be_varied_each_with_its_baseline(cli, corpus, sweep, tmp_path):
    varied = ("--vary", "dim=16,24", "--vary", "warmup=0.25,0.5", "--also", "k=2,lambda=1")
    edits = ("--pca-ks", 1, "--posthoc", "leace+hard-names")
    cli("sweep", corpus, "--out", tmp_path, *QUICK, "--lambdas", 10, *varied, *edits)
    variants = json.loads((tmp_path / "results.json").read_text())["variants"]
    groups = {}
    for run in variants:
        groups.setdefault(run.get("baseline", "lambda-0"), []).append(run["name"])
    usual = ["lambda-0", "lambda-10", "lambda-10_warmup-0.5", "pca-1", "hard", "neutralize"]
    usual += ["hard-2", "leace+hard-names"]
    assert groups["lambda-0_dim-16"] == [f"{name}_dim-16" for name in usual]
    assert groups["lambda-0"] == [*usual[:3], "lambda-1_k-2", *usual[3:]]
    kept = "lambda-10/seed-0/vectors.bin"
    assert (tmp_path / kept).read_bytes() == (sweep.out / kept).read_bytes()
    alone = softdebias.train(
        corpus, lambda_=10, dim=16, warmup=0.5, epochs=2, subsample=0, device="cpu"
    )
    varied = read_vectors(tmp_path / "lambda-10_warmup-0.5_dim-16/seed-0/vectors.bin")
    assert (alone.vectors == varied.vectors).all()
    baseline = tmp_path / "lambda-0_dim-16/seed-0/vectors.bin"
    chained = softdebias.debias(softdebias.debias(baseline, "leace"), "hard", names=True)
    by_hand = softdebias.evaluate(chained, baseline=baseline)["vectors"]["scores"]["displacement"]
    assert variants[len(usual) - 1]["scores"]["displacement"] == by_hand
    assert "Its dim is 16." in (tmp_path / "report.html").read_text()


@pytest.mark.usefixtures("no_probes")
def test_a_diverged_variant_does_not_cost_the_others(cli, corpus, sweep, tmp_path, monkeypatch):
    # So that the damage comes in the last stride before a checkpoint.
    monkeypatch.setattr("softdebias.experiment.stages.CHECKPOINT_SECONDS", 0)
    act = Projection.act

    def explode_at_lambda_7(lever, model, step_size):
        if lever.options.lambda_ == 7:
            model.inputs.mul_(float("nan"))
        act(lever, model, step_size)

    monkeypatch.setattr(Projection, "act", explode_at_lambda_7)
    output = cli("sweep", corpus, "--out", tmp_path, *QUICK, "--lambdas", "7,10", code=1)
    assert "lambda-7, seed 0: training diverged" in output.err
    assert not (tmp_path / "lambda-7/seed-0/vectors.bin").exists()
    kept = "lambda-10/seed-0/vectors.bin"
    assert (tmp_path / kept).read_bytes() == (sweep.out / kept).read_bytes()


def test_the_demo_shows_direct_bias_falling_and_recommends_nothing(
    cli, tmp_path, monkeypatch, no_views, few_strides
):
    for key, value in {"epochs": 2, "dim": 16, "min_count": 8}.items():
        monkeypatch.setitem(demo.DEMO_OPTIONS, key, value)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs/demo").mkdir(parents=True)
    output = cli("demo")
    assert output.out.endswith("softdebias sweep text8 --out runs/text8")
    assert "too small" in output.out
    assert not re.search("Best|hard|thorough", output.out)
    assert len(output.raw.splitlines()) <= 20
    results = json.loads((tmp_path / "runs/demo-2/results.json").read_text())
    biases = [run["scores"]["direct_bias"]["value"] for run in results["variants"][:4]]
    assert biases[3] < biases[0] / 2
    assert f"from {biases[0]:.3f} to {biases[3]:.3f}" in output.out
    assert results["corpus"]["tokens_read"] > 500_000
    assert not any("markup" in warning for warning in results["warnings"])
