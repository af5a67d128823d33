"""Files that earlier releases wrote still open. Never change what is under tests/stored."""

import json
import shutil
from pathlib import Path

import pytest
import torch

import softdebias
from softdebias.attribute.loading import load_wordset
from softdebias.config.loading import load_config
from softdebias.report.card import card_page
from softdebias.results import Card, History
from softdebias.store.checkpoint import load_checkpoint
from softdebias.store.json_files import read_json

STORED = Path(__file__).parents[1] / "stored"
CORPUS = STORED / "version-1/corpus.txt"  # of every stored run


@pytest.fixture(params=["version-1", "version-2"])
def stored(request, tmp_path):
    return shutil.copytree(STORED / request.param, tmp_path / "stored")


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


@pytest.mark.parametrize("stored", ["version-1", "version-2", "version-3"], indirect=True)
def test_a_stopped_sweep_resumes_from_its_checkpoint(cli, stored, request):
    def direct_bias():
        variants = json.loads((stored / "sweep/results.json").read_text())["variants"]
        return {run["name"]: run["scores"]["direct_bias"]["value"] for run in variants}

    unbroken = direct_bias()
    (stored / "sweep/results.json").unlink()
    finished = {path: path.read_bytes() for path in stored.glob("sweep/*/*/vectors.bin")}
    name = "lambda-10_decorrelation-5"
    checkpoint = stored / f"sweep/checkpoints/{name}.seed-0.safetensors"
    reached = load_checkpoint(checkpoint, torch.device("cpu"))[1].points
    output = cli("sweep", CORPUS, "--out", stored / "sweep", "--resume")
    assert ("An earlier release started" in output.err) != ("version-3" in request.node.name)
    points = read_json(stored / f"sweep/{name}/seed-0/training.json", History).points
    assert points[: len(reached)] == reached != points
    assert all(path.read_bytes() == content for path, content in finished.items())
    assert direct_bias() == pytest.approx(unbroken | {"neutralize": 0}, abs=0.02)


def test_what_version_2_added(cli, tmp_path):
    stored = shutil.copytree(STORED / "version-2", tmp_path / "stored")
    config, words = load_config(stored / "sweep/config.toml"), load_wordset(stored / "words.toml")
    assert (config.also, config.posthoc) == (({"conditional": True},), ("leace+hard",))
    assert (words.classes, words.markers[1]) == (("male", "female"), ("she", "her"))
    verdict = json.loads((stored / "compare/results.json").read_text())["verdict"]
    assert "No winner: finished vectors" in cli("report", stored / "compare").out
    assert json.loads((stored / "compare/results.json").read_text())["verdict"] != verdict


FIRST_THOROUGH = "lambda-10_decorrelation-100_refit"
WITH_FIRST_THOROUGH = ["version-1-thorough", "version-2-retired-keys"]


def trained_in(folder):
    variants = json.loads((folder / "results.json").read_text())["variants"]
    return {run["name"]: run for run in variants if run.get("vectors")}


@pytest.mark.parametrize("command", ["report", "sweep"])
@pytest.mark.parametrize("stored", WITH_FIRST_THOROUGH, indirect=True)
def test_the_first_thorough_does_not_pass_for_todays(cli, stored, command):
    folder = stored / "finished"
    before = (folder / "lambda-10_thorough/seed-0/vectors.bin").read_bytes()
    for _ in range(2):
        if command == "report":
            cli("report", folder)
        else:
            cli("sweep", CORPUS, "--out", folder, "--resume", "--add-thorough")
        trained = trained_in(folder)
        assert (folder / trained[FIRST_THOROUGH]["vectors"]).read_bytes() == before
        if todays := trained.get("lambda-10_thorough"):
            assert todays["options"] == {"conditional": 1, "refit": 1}
            assert (folder / todays["vectors"]).read_bytes() != before
        assert todays or command == "report"
        assert bool(todays) == (folder / "lambda-10_thorough").exists()
    assert "_version = 1" not in (folder / "report.html").read_text()


@pytest.mark.parametrize(
    ("stored", "name", "command"),
    [
        ("version-1-thorough", "stopped", "sweep"),
        ("version-1-thorough", "train", "train"),
        ("version-2-retired-keys", "stopped", "sweep"),
    ],
    indirect=["stored"],
)
def test_a_stopped_first_thorough_goes_on_under_its_new_name(cli, stored, name, command):
    folder = stored / name
    checkpoint = folder / "checkpoints/lambda-10_thorough.seed-0.safetensors"
    reached = load_checkpoint(checkpoint, torch.device("cpu"))[1]
    assert reached.levers["projection"]
    cli(command, CORPUS, "--out", folder, "--resume", "--config", folder / "config.toml")
    assert trained_in(folder).keys() == {"lambda-0", FIRST_THOROUGH}
    points = read_json(folder / FIRST_THOROUGH / "seed-0/training.json", History).points
    assert points[: len(reached.points)] == reached.points != points
    assert not list(folder.rglob("*thorough*"))


def test_a_word_set_that_was_a_file_of_the_checkout_is_built_in(tmp_path):
    (tmp_path / "old.toml").write_text('format_version = 1\nwords = "words/religion.toml"')
    assert load_config(tmp_path / "old.toml").words == "religion"


def test_a_run_on_a_dump_that_is_now_read_otherwise_starts_again(tmp_path):
    folder = shutil.copytree(STORED / "version-1/sweep", tmp_path / "run")
    earlier = (folder / "lambda-10/seed-0/vectors.bin").read_bytes()
    other = tmp_path / "other"
    other.write_text(text := CORPUS.read_text() + "he and she")
    with pytest.raises(softdebias.InputError, match="the corpus has other content"):
        softdebias.sweep(other, folder, resume=True)
    page = f"<page><ns>0</ns><revision><text>{text}</text></revision></page>"
    other.write_text(f"<mediawiki>{page}</mediawiki>")
    assert "trained again" in str(softdebias.sweep(other, folder, resume=True).results["warnings"])
    assert (folder / "before-upgrade/lambda-10/seed-0/vectors.bin").read_bytes() == earlier
    assert (folder / "lambda-10/seed-0/vectors.bin").read_bytes() != earlier


@pytest.mark.parametrize("stored", ["version-2-retired-keys"], indirect=True)
def test_renaming_goes_on_after_a_failure(cli, stored, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("softdebias.store.renaming.write_json", full_disk)
        cli("report", stored / "finished", code=1)
    cli("report", stored / "finished")
    assert all(
        (stored / "finished" / v["vectors"]).exists()
        for v in trained_in(stored / "finished").values()
    )


def test_a_card_opens():
    card = read_json(Path(__file__).parents[1] / "stored/version-3/card.json", Card)
    assert card.after["task/rank_shift"].by_construction
    assert "queries) | lower | 0.0174 |" in card_page(card)
