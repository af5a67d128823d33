"""Files that earlier releases wrote still open. Never change what is under tests/stored."""

import json
import shutil
from pathlib import Path

import pytest
import torch

import softdebias
from softdebias.attribute.cues import load_cues
from softdebias.attribute.loading import load_wordset
from softdebias.config.loading import load_config
from softdebias.release import VERSION
from softdebias.report.card import card_page
from softdebias.results import Card, History, Results
from softdebias.store.checkpoint import load_checkpoint
from softdebias.store.json_files import read_json
from softdebias.variant_names import Step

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


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def results_in(folder):
    return json.loads((folder / "results.json").read_text())


@pytest.mark.parametrize(
    ("stored", "release"),
    [("version-1", "0.1.0"), ("version-2", "0.2.0"), ("version-3", "0.3.0")],
    indirect=["stored"],
)
@pytest.mark.usefixtures("no_views")
def test_a_sweep_is_set_aside_whole_and_trained_again_once(cli, stored, release):
    folder = stored / "sweep"
    earlier = files_in(folder)
    names = {run["name"] for run in results_in(folder)["variants"]}
    for checkpoint in folder.glob("checkpoints/*"):
        assert load_checkpoint(checkpoint, torch.device("cpu"))[1].points
    assert f"Release {release} started" in cli("sweep", CORPUS, "--out", folder, "--resume").err
    assert files_in(folder / "before-upgrade") == earlier
    assert {run["name"] for run in results_in(folder)["variants"]} == names | {"neutralize"}
    assert results_in(folder)["versions"]["softdebias"] == VERSION
    vectors = Path("lambda-10/seed-0/vectors.bin")
    assert (folder / vectors).read_bytes() != earlier[vectors]
    assert "Release" not in cli("sweep", CORPUS, "--out", folder, "--resume").err


@pytest.mark.usefixtures("no_views", "few_strides")
def test_setting_aside_overwrites_nothing_that_was_set_aside_before(cli, tmp_path):
    folder = shutil.copytree(STORED / "version-3/sweep", tmp_path / "run")
    first = files_in(shutil.copytree(STORED / "version-1/sweep", folder / "before-upgrade"))
    cli("sweep", CORPUS, "--out", folder, "--resume")
    assert files_in(folder / "before-upgrade") == first
    assert files_in(folder / "before-upgrade-2") == files_in(STORED / "version-3/sweep")


def test_a_refused_resume_moves_nothing(cli, stored):
    earlier = files_in(stored / "sweep")
    output = cli("sweep", CORPUS, "--out", stored / "sweep", "--resume", "--dim", 9, code=2)
    assert "dim was 8" in output.err
    assert files_in(stored / "sweep") == earlier


def test_what_version_2_added(cli, tmp_path):
    stored = shutil.copytree(STORED / "version-2", tmp_path / "stored")
    config, words = load_config(stored / "sweep/config.toml"), load_wordset(stored / "words.toml")
    assert (config.also, config.posthoc) == (({"conditional": True},), ("leace+hard",))
    assert (words.classes, words.markers[1]) == (("male", "female"), ("she", "her"))
    verdict = json.loads((stored / "compare/results.json").read_text())["verdict"]
    assert "No winner: finished vectors" in cli("report", stored / "compare").out
    assert json.loads((stored / "compare/results.json").read_text())["verdict"] != verdict


def test_what_version_4_added_to_word_sets():
    words = load_wordset(STORED / "version-4/words.toml")
    assert (words.pronouns, words.titles[1]) == ((("he", "she"),), ("Mr", "Mrs"))
    assert words.cues[1] == ("Linda Moore", "Susan Evans")
    audit = load_cues(str(STORED / "version-4/cues.toml"))
    assert (audit.attribute, audit.classes) == ("age", ("young", "old"))
    assert audit.cues == (("Born in 2000", "Age 25"), ("Born in 1965", "Age 60"))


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
        kept = folder if command == "report" else folder / "before-upgrade"
        assert (kept / trained[FIRST_THOROUGH]["vectors"]).read_bytes() == before
        if todays := trained.get("lambda-10_thorough"):
            assert todays["options"] == {"conditional": 1, "refit": 1}
            assert (folder / todays["vectors"]).read_bytes() != before
        assert todays or command == "report"
        assert bool(todays) == (folder / "lambda-10_thorough").exists()
    assert "_version = 1" not in (folder / "report.html").read_text()


@pytest.mark.parametrize(
    ("stored", "name", "text", "variant"),
    [
        ("version-1-thorough", "train", CORPUS, FIRST_THOROUGH),
        ("release-0.3.0", "stopped", CORPUS, "lambda-10_thorough"),
        ("release-0.3.0", "stopped-by-class", "texts.csv", "lambda-0_conditional"),
    ],
    indirect=["stored"],
)
def test_a_stopped_training_goes_on_from_its_checkpoint(cli, stored, name, text, variant):
    folder = stored / name
    (checkpoint,) = folder.glob("checkpoints/lambda-*")
    reached = load_checkpoint(checkpoint, torch.device("cpu"))[1].points
    flags = "--resume", "--config", folder / "config.toml", "--words", "english-gender"
    assert "What it trained is kept" in cli("train", stored / text, "--out", folder, *flags).err
    assert [*trained_in(folder)][-1] == variant
    points = read_json(folder / variant / "seed-0/training.json", History).points
    assert points[: len(reached)] == reached != points
    assert bool([*folder.rglob("*thorough*")]) == ("thorough" in variant)
    assert "did some or all of the training" in (folder / "vectors.bin.card.md").read_text()


@pytest.mark.parametrize("stored", ["version-2-retired-keys"], indirect=True)
def test_a_stopped_sweep_keeps_the_first_thorough_under_its_new_name(cli, stored):
    folder = stored / "stopped"
    cli("sweep", CORPUS, "--out", folder, "--resume", "--config", folder / "config.toml")
    assert trained_in(folder).keys() == {"lambda-0", FIRST_THOROUGH}


def test_no_migration_touches_a_run_of_this_release(corpus, tmp_path, no_views, few_strides):
    def penalty(weight, attribute):
        return (weight[attribute.debiased] @ attribute.direction.T).square().mean()

    options = {"lambdas": [10], "refit": True, "epochs": 1, "dim": 8, "plant": False}
    softdebias.sweep(corpus, tmp_path / "run", penalties={"conditional_mmd": penalty}, **options)
    earlier = files_in(tmp_path / "run")
    softdebias.export(
        tmp_path / "run", tmp_path / "out.bin", variant="lambda-10_conditional_mmd_refit"
    )
    assert files_in(tmp_path / "run") == earlier


def test_a_word_set_that_was_a_file_of_the_checkout_is_built_in(tmp_path):
    (tmp_path / "old.toml").write_text('format_version = 1\nwords = "words/religion.toml"')
    assert load_config(tmp_path / "old.toml").words == "religion"


@pytest.mark.parametrize("stored", ["release-0.3.0"], indirect=True)
def test_a_training_is_not_resumed_on_other_tokens(cli, stored):
    earlier = files_in(stored / "train")
    (stored / "other.txt").write_text(CORPUS.read_text() + "he and she")
    output = cli("train", stored / "other.txt", "--out", stored / "train", "--resume", code=2)
    assert "the corpus has other content, or 0.3.0 read it otherwise" in output.err
    assert files_in(stored / "train") == earlier


def test_a_sweep_that_starts_again_is_checked_like_a_new_one(cli, stored):
    (stored / "other.txt").write_text("he she man woman boy girl t0 t1 t2 t3 t4 t5\n" * 300)
    earlier = files_in(stored / "sweep")
    output = cli("sweep", stored / "other.txt", "--out", stored / "sweep", "--resume", code=2)
    assert "--init" in output.err
    assert files_in(stored / "sweep") == earlier


@pytest.mark.parametrize("stored", ["version-2-retired-keys"], indirect=True)
def test_renaming_goes_on_after_a_failure(cli, stored, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("softdebias.upgrade.folders.write_bytes", full_disk)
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


@pytest.mark.parametrize("stored", ["release-0.3.0"], indirect=True)
class TestWhatTheThirdReleaseWrote:
    @pytest.mark.parametrize("name", ["train", "sweep", "compare", "study"])
    def test_a_finished_run_gives_a_report(self, cli, stored, name):
        cli("report", stored / name)
        assert name == "study" or "softdebias 0.3.0" in (stored / name / "report.html").read_text()

    @pytest.mark.parametrize("variant", ["lambda-10_thorough", "hard"])
    def test_a_variant_is_exported_with_a_card_that_is_true_of_it(self, stored, variant):
        card = softdebias.export(stored / "sweep", stored / "out.bin", variant=variant)
        scores = softdebias.evaluate(stored / "out.bin")["vectors"]["scores"]
        for key in ("direct_bias", "direct_bias_published"):
            assert card["after"][key]["value"] == pytest.approx(scores[key]["value"], abs=1e-6)
        assert "Release 0.3.0 made the run" in " ".join(card["limits"])
        # An edit is made again by this release, so the run's task did not score that very file.
        assert ("task/accuracy" in card["after"]) == (variant != "hard")

    def test_a_task_leaves_out_the_labels_that_it_left_out_then(self, stored):
        config = load_config(stored / "sweep/config.toml")
        task = {"task": stored / "texts.csv", "task_label": "label", "task_class": "gender"}
        vectors = stored / "sweep/lambda-0/seed-0/vectors.bin"
        scores = softdebias.evaluate(vectors, missing=config.missing, **task)["vectors"]["scores"]
        then = results_in(stored / "sweep")["variants"][0]["scores"]
        assert scores["task/accuracy"]["value"] == pytest.approx(then["task/accuracy"]["value"])

    @pytest.mark.parametrize(
        ("record", "page"),
        [
            ("hard.bin.card.json", "hard.bin.card.md"),
            ("train/vectors.bin.card.json", "train/vectors.bin.card.md"),
            ("train/model2vec/card.json", "train/model2vec/README.md"),
        ],
    )
    def test_a_card_gives_the_same_page(self, stored, record, page):
        assert card_page(read_json(stored / record, Card)) == (stored / page).read_text()

    def test_vectors_and_models_open(self, stored):
        file, folder = (
            softdebias.evaluate(stored / "train" / name)["vectors"]["scores"]["direct_bias"]
            for name in ("vectors.bin", "model2vec")
        )
        assert file["value"] == pytest.approx(folder["value"], abs=1e-6)
        model = softdebias.Word2Vec.load(stored / "word2vec.model.gz")
        before = model.wv["he"].copy()
        model.train([line.split() for line in CORPUS.open()], total_examples=300, epochs=1)
        assert (model.wv["he"] != before).any()


def test_what_only_the_names_told_becomes_data():
    results = read_json(STORED / "version-2/sweep/results.json", Results)
    steps = {variant.name: variant.steps for variant in results.variants}
    assert steps["lambda-10"] == ()
    assert steps["pca-1"] == (Step("pca", k=1),)
    assert steps["leace+hard"] == (Step("leace"), Step("hard"))
    third = read_json(STORED / "release-0.3.0/sweep/results.json", Results)
    assert (Step("hard", names=True),) in [variant.steps for variant in third.variants]
