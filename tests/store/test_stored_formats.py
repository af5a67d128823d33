"""Files that earlier releases wrote still open. Never change what is under tests/stored."""

import json
import shutil
from pathlib import Path

import pytest
import torch

from softdebias.attribute.loading import load_wordset
from softdebias.config.loading import load_config
from softdebias.results import History
from softdebias.store.checkpoint import load_checkpoint
from softdebias.store.json_files import read_json


@pytest.fixture(
    params=sorted(path.parent for path in Path(__file__).parents[1].glob("stored/*/sweep")),
    ids=lambda p: p.name,
)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def test_a_config_and_a_word_set(stored):
    config, words = load_config(stored / "sweep/config.toml"), load_wordset(stored / "words.toml")
    assert (config.dim, config.lambdas, config.vary) == (8, (10,), {"decorrelation": (0, 5)})
    assert (words.definitional[0], words.swap[0].to_at_phrase_end) == (("he", "she"), "him")
    assert (words.weat[0].identities, words.names[1]) == ("xy", ("Mary",))


@pytest.mark.parametrize("name", ["sweep", "study"])
def test_results_give_a_report(cli, stored, name):
    cli("report", stored / name)
    record = json.loads(next((stored / name).glob("[rs][et]*.json")).read_text())
    first = record["variants"][0] if name == "sweep" else record["embeddings"][0]["cumulative"][0]
    assert (
        f"{first['scores']['direct_bias']['value']:.3f}"
        in (stored / name / "report.html").read_text()
    )


def test_a_stopped_sweep_resumes_from_its_checkpoint(cli, stored):
    def direct_bias():
        variants = json.loads((stored / "sweep/results.json").read_text())["variants"]
        return {run["name"]: run["scores"]["direct_bias"]["value"] for run in variants}

    unbroken = direct_bias()
    (stored / "sweep/results.json").unlink()
    finished = {path: path.read_bytes() for path in stored.glob("sweep/*/*/vectors.bin")}
    name = "lambda-10_decorrelation-5"
    checkpoint = stored / f"sweep/checkpoints/{name}.seed-0.safetensors"
    reached = load_checkpoint(checkpoint, torch.device("cpu"))[1].points
    output = cli("sweep", stored / "corpus.txt", "--out", stored / "sweep", "--resume")
    assert "An earlier release started this run" in output.err
    points = read_json(stored / f"sweep/{name}/seed-0/training.json", History).points
    assert points[: len(reached)] == reached != points
    assert all(path.read_bytes() == content for path, content in finished.items())
    assert direct_bias() == pytest.approx(unbroken, abs=0.02)


def test_what_version_2_added(cli, tmp_path):
    stored = shutil.copytree(Path(__file__).parents[1] / "stored/version-2", tmp_path / "stored")
    config, words = load_config(stored / "sweep/config.toml"), load_wordset(stored / "words.toml")
    assert (config.also, config.posthoc) == (({"conditional": True},), ("leace+hard",))
    assert (words.classes, words.markers[1]) == (("male", "female"), ("she", "her"))
    verdict = json.loads((stored / "compare/results.json").read_text())["verdict"]
    assert "No winner: finished vectors" in cli("report", stored / "compare").out
    assert json.loads((stored / "compare/results.json").read_text())["verdict"] != verdict
