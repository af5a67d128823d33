"""Every view says what results.json says, for every method."""

import csv
import io
import json
import re
import shutil

import numpy as np
import pytest
from google.protobuf import text_format
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata
from tensorboard.plugins.projector import ProjectorConfig

import softdebias
from softdebias.api.conversions import keyed_vectors
from softdebias.embedding.embedding import Embedding
from softdebias.methods.posthoc.table import METHODS
from softdebias.metrics.table import metric_of
from softdebias.report.figures import run_figures
from softdebias.results import Results
from softdebias.store.json_files import read_json
from softdebias.words.vocabulary import Vocabulary
from synthetic import planted_embedding


def trial_of(run):
    events = EventAccumulator(str(run)).Reload()
    content = events.PluginTagToContent("hparams")[metadata.SESSION_START_INFO_TAG]
    return metadata.parse_session_start_info_plugin_data(content)


def test_the_projector_the_curves_and_the_tables_have_each_methods_scores(tmp_path):
    plain = planted_embedding()
    words = [{"w0": "two\nlines", "w1": "a\tb"}.get(word, word) for word in plain.vocabulary.words]
    keyed = keyed_vectors(Embedding(Vocabulary(words), plain.vectors))
    results = softdebias.compare(keyed, {}, tmp_path, posthoc=list(METHODS), pca_ks=[1, 3])
    assert len(results["variants"]) == len(METHODS) + 2
    with (tmp_path / "tables/scores.csv").open(encoding="utf-8-sig") as table:
        in_csv = {(row["variant"], row["metric"]): row["value"] for row in csv.DictReader(table)}
    texts = [(tmp_path / name).read_text() for name in ("report.html", "tables/scores.tex")]
    summary = tmp_path / "summary"
    config = (summary / "projector_config.pbtxt").read_text()
    projector = text_format.Parse(config, ProjectorConfig())
    for variant in results["variants"]:
        name = variant["name"]
        (shown,) = (one for one in projector.embeddings if f". {name} (" in one.tensor_name)
        _, *labels = (
            line.split("\t") for line in (summary / shown.metadata_path).read_text().splitlines()
        )
        assert len(labels) == len((summary / shown.tensor_path).read_text().splitlines())
        shown = {word: float(bias) for word, _, _, bias in labels}
        biases = {word: score["bias"] for word, score in variant["words"].items()}
        assert len(biases) > 50
        assert {word: shown[word] for word in biases} == pytest.approx(biases, abs=2e-5)

        events = EventAccumulator(str(tmp_path / name / "seed-0")).Reload()
        for key, score in variant["scores"].items():
            if score["value"] is not None:
                assert float(in_csv[name, key]) == score["value"]
                last = events.Scalars(metric_of(key).tag)[-1].value
                assert last == pytest.approx(score["value"], abs=1e-5)
        moved = variant["scores"]["displacement"]["value"]
        assert name == "baseline" or all(f"{moved:.3f}" in text for text in texts)


def test_hparams_keeps_two_folders_apart_and_follows_a_new_verdict(cli, sweep, tmp_path):
    copy = shutil.copytree(sweep.out, tmp_path / sweep.out.name)
    record = json.loads((copy / "results.json").read_text())
    record["corpus"]["tokens_kept"] = 10**7
    (copy / "results.json").write_text(json.dumps(record))
    cli("report", copy)
    seeds = [trial_of(copy / f"hard/seed-{seed}") for seed in (0, 1)]
    assert (
        seeds[0].group_name == seeds[1].group_name != trial_of(sweep.out / "hard/seed-0").group_name
    )
    verdict = json.loads((copy / "results.json").read_text())["verdict"]
    assert "too small" not in verdict["sentences"][0]
    assert seeds[0].hparams["Verdict"].string_value == verdict["standings"]["hard"]["outcome"]


def test_the_figure_of_words_has_the_mean_of_the_seeds_and_marks_stay_the_same(sweep):
    figures = run_figures(read_json(sweep.out / "results.json", Results))
    (panel,) = figures["neutral-words"].axes
    words = [label.get_text() for label in panel.get_yticklabels()]
    for line in panel.get_legend_handles_labels()[0]:
        runs = [sweep.variants[line.get_label(), seed]["words"] for seed in (0, 1)]
        means = [np.mean([run[word]["bias"] for run in runs]) for word in words]
        assert list(line.get_xdata()) == pytest.approx(means)
    marks = {
        (re.sub(r" \(.*", "", line.get_label()), line.get_marker(), line.get_color())
        for figure in figures.values()
        for panel in figure.axes
        for line in panel.lines
        if (line.get_label(), 0) in sweep.variants
    }
    assert len(marks) == len({name for name, _ in sweep.variants})


def test_lambda_is_among_the_five_settings_that_hparams_shows(sweep):
    settings = trial_of(sweep.out / "lambda-10/seed-0").hparams
    assert "Lambda" in sorted(settings)[:5]
    assert settings["Lambda"].number_value == 10


def test_tensorboard_leads_with_the_answers_and_has_no_second_interval(cli, sweep, tmp_path):
    record = json.loads((sweep.out / "results.json").read_text())
    for variant in record["variants"]:
        for key in ("task/flips", "task/tpr_gap_change", "task/tpr_gap_change_margin"):
            variant["scores"][key] = {"value": 0.1}
    (tmp_path / "results.json").write_text(json.dumps(record))
    cli("report", tmp_path, "--quality-budget", 0.5)
    logged = EventAccumulator(str(tmp_path / "verdict")).Reload()
    images = logged.Tags()["images"]
    for (image,) in map(logged.Images, images):
        assert Image.open(io.BytesIO(image.encoded_image_string)).size == (
            image.width,
            image.height,
        )
    assert sorted(images)[:2] == ["0_verdict/answer", "0_verdict/bias-against-lambda"]
    scalars = EventAccumulator(str(tmp_path / "hard/seed-0")).Reload().Tags()["scalars"]
    assert [tag for tag in scalars if tag.startswith("task/")] == ["task/flips"]
    layout = EventAccumulator(str(tmp_path / "summary")).Reload().PluginTagToContent("hparams")
    assert b"task/flips" in layout[metadata.EXPERIMENT_TAG]
    assert b"_change" not in layout[metadata.EXPERIMENT_TAG]
