"""From a verdict to a file, and the card that comes with every file."""

import hashlib
import json
import shlex
import shutil

import numpy as np
import pytest
from gensim.models import KeyedVectors
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt
from model2vec import StaticModel

import softdebias
from softdebias import InputError
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.writing import write_vectors
from softdebias.report.card import card_page
from softdebias.results import Card
from softdebias.store.json_files import read_json
from synthetic import BUILT_IN, QUICK, labelled_texts, planted_embedding

TASK = "--task", "t.csv", "--task-label", "job", "--task-class", "gender"


@pytest.fixture(autouse=True)
def in_a_folder_with_a_task(tmp_path, monkeypatch, vectors_file):
    monkeypatch.chdir(tmp_path)
    shutil.copy(vectors_file, "given.bin")
    rows = [("text", "job", "gender"), *labelled_texts()]
    (tmp_path / "t.csv").write_text("".join(f"{','.join(row)}\n" for row in rows))


def card_in(path):
    return json.loads(path.read_text())


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def checked(cli, card, vectors=None, code=0):
    _, command, name, *flags = shlex.split(card["check"])
    cli(command, vectors or name, *flags, code=code)


@pytest.mark.parametrize(("name", "seed"), [("lambda-10", 1), ("hard", 1), ("pca-3", 0)])
def test_a_variants_file_has_the_scores_of_the_report(sweep, tmp_path, name, seed):
    softdebias.export(sweep.out, "out.txt", variant=name, seed=seed)
    baseline = sweep.out / f"lambda-0/seed-{seed}/vectors.bin"
    scores = softdebias.evaluate("out.txt", baseline=baseline)["vectors"]["scores"]
    for key in ("direct_bias", "weat_mean/terms/statistic", "displacement"):
        assert scores[key]["value"] == pytest.approx(sweep.score(name, key, seed), abs=1e-5)
    assert sweep.score(name, "displacement", seed) > 0.01


@pytest.mark.parametrize("kind", ["classify", "rank"])
@pytest.mark.usefixtures("no_probes")
def test_the_check_passes_on_the_model_and_fails_on_its_source(cli, tmp_path, no_views, kind):
    cli("compare", "given.bin", "--posthoc", "blind", "--out", "run", *TASK, "--task-kind", kind)
    cli("export", "run", "blind", "--format", "model2vec", "--out", "model")
    card = card_in(tmp_path / "model/card.json")
    checked(cli, card)
    checked(cli, card, "given.bin", code=3)
    assert StaticModel.from_pretrained("model").encode("she is a nurse").any()
    assert card["sha256"] == sha256(tmp_path / "model/model.safetensors")
    assert card["source"] == {"name": "given.bin", "sha256": sha256(tmp_path / "given.bin")}
    page = (tmp_path / "model/README.md").read_text()
    assert page == card_page(read_json(tmp_path / "model/card.json", Card))
    assert ModelCard(page).data.license is None
    assert str(tmp_path) not in page + json.dumps(card)


@pytest.mark.parametrize("method", ["hard", "pca"])
def test_a_card_without_a_task_has_no_task_scores(cli, tmp_path, method):
    cli("debias", "given.bin", "--method", method, "--out", "out.bin")
    card = card_in(tmp_path / "out.bin.card.json")
    assert not any(key.startswith("task/") for key in card["after"])
    assert card["after"]["direct_bias"]["by_construction"]
    assert "No task was tested" in (tmp_path / "out.bin.card.md").read_text()
    checked(cli, card)
    checked(cli, card, "given.bin", code=3)


def test_debias_measures_the_task_as_evaluate_does(cli, tmp_path):
    cli("debias", "given.bin", "--method", "blind", "--out", "out.bin", *TASK)
    card = card_in(tmp_path / "out.bin.card.json")
    report = json.loads(cli("evaluate", "out.bin", "--baseline", "given.bin", *TASK, "--json").raw)
    for ours, theirs in (("before", "baseline"), ("after", "vectors")):
        expected = report[theirs]["scores"]["task/tpr_gap"]["value"]
        assert card[ours]["task/tpr_gap"]["value"] == pytest.approx(expected)


@pytest.mark.usefixtures("no_probes")
def test_the_licence_and_the_sources_cards_pass_on(cli, corpus, tmp_path, no_views, few_strides):
    softdebias.convert("given.bin", "source", format="model2vec")
    theirs = "---\nlicense: cc-by-4.0\nmodel-index: []\n---\nBy the Example Lab.\n"
    (tmp_path / "source/README.md").write_text(theirs)
    (tmp_path / "source/LICENSE.txt").write_text("terms")
    cli("debias", "source", "--method", "hard", "--out", "edited")
    train = "train", corpus, "--init", "edited", "--epochs", 1, "--lambda", 10, "--out", "run"
    cli(*train)
    cli(*train, "--resume")
    model = tmp_path / "run/model2vec"
    assert ModelCard.load(model / "README.md").data.license == "cc-by-4.0"
    assert (model / "LICENSE.txt").read_text() == "terms"
    earlier = [path.read_text() for path in sorted(model.glob("README.source-*"))]
    assert earlier == [theirs, (tmp_path / "edited/README.md").read_text()]
    card = card_in(model / "card.json")
    assert card["source"]["sha256"] == sha256(tmp_path / "edited/model.safetensors")
    assert card["before_name"] == "their source"
    assert card["check"] is None  # the source had no direct bias left
    checked(cli, card["earlier"][0])


@pytest.mark.usefixtures("no_probes")
def test_trained_vectors_have_a_card_whose_check_passes(cli, corpus, tmp_path, no_views):
    cli("train", corpus, "--out", "run", *QUICK)
    card = card_in(tmp_path / "run/vectors.bin.card.json")
    assert card["sha256"] == sha256(tmp_path / "run/vectors.bin")
    checked(cli, card)
    (page := tmp_path / "run/vectors.bin.card.md").write_text("Approved.")
    cli("train", corpus, "--out", "run", "--resume")
    assert page.read_text() == "Approved."


@pytest.mark.usefixtures("no_probes")
def test_a_card_has_the_scores_of_all_its_files_words(cli, tmp_path, no_views):
    whole = KeyedVectors.load_word2vec_format("given.bin", binary=True)
    lacking = {word.lower() for word in BUILT_IN.neutral[:40]}
    fewer = whole.vectors_for_all([word for word in whole.index_to_key if word not in lacking])
    fewer.save_word2vec_format("fewer.txt")
    cli("compare", "given.bin", "mine=fewer.txt", "--out", "run")
    card = softdebias.export("run", "out.bin", variant="baseline")
    own = softdebias.evaluate("out.bin")["vectors"]["scores"]["direct_bias"]["value"]
    assert card["after"]["direct_bias"]["value"] == pytest.approx(own)
    assert "mine=fewer.txt" in card["command"]


def test_users_text_stays_text(cli, tmp_path):
    name = "<img src=x> [a](b) *c* `d`|e.bin"
    shutil.copy("given.bin", name)
    cli("debias", name, "--method", "hard", "--out", f"2{name}")
    html = MarkdownIt().enable("table").render((tmp_path / f"2{name}.card.md").read_text())
    assert not any(tag in html for tag in ("<img", "<a ", "<em>"))
    assert "<td>&lt;img src=x&gt; [a](b) *c* `d`|e.bin</td>" in html


def test_a_card_that_someone_wrote_in_is_never_overwritten(cli, tmp_path):
    command = "debias", "given.bin", "--method", "hard", "--out", "out.bin"
    for _ in range(2):
        cli(*command)
        (tmp_path / "out.bin").unlink()
    with (tmp_path / "out.bin.card.md").open("a") as page:
        page.write("Approved.")
    assert "out.bin.card.md: this exists already" in cli(*command, code=2).err
    assert not (tmp_path / "out.bin").exists()


def test_export_finds_its_source_from_anywhere_and_refuses_a_changed_one(
    cli, tmp_path, monkeypatch, no_views
):
    cli("compare", "given.bin", "--posthoc", "hard", "--out", "run")
    monkeypatch.chdir("run")
    assert "no winner. Name a variant" in cli("export", ".", "--out", "a.bin", code=2).err
    assert "hard" in cli("export", ".", "hrad", "--out", "a.bin", code=2).err
    cli("export", ".", "hard", "--out", "a.bin")
    shutil.copy("a.bin", tmp_path / "given.bin")
    with pytest.raises(InputError, match="has changed since it was scored"):
        softdebias.export(".", "b.bin", variant="hard")


@pytest.mark.parametrize("noise", [0, 4])
def test_a_card_says_if_the_direction_was_unreliable(cli, tmp_path, noise):
    embedding = planted_embedding(dim=60)
    vectors = np.random.default_rng(0).normal(embedding.vectors, noise)
    write_vectors(tmp_path / "in.bin", Embedding(embedding.vocabulary, vectors))
    output = cli("debias", tmp_path / "in.bin", "--method", "hard", "--out", tmp_path / "out.bin")
    for text in (output.err, (tmp_path / "out.bin.card.md").read_text()):
        assert ("direction is unreliable" in text) == bool(noise)
