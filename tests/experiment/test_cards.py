"""A card claims only what was measured on its own vectors, and they never appear without it."""

import errno
import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt
from msgspec.structs import replace

import softdebias
from softdebias import InputError
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.writing import write_vectors
from softdebias.experiment.cards import contents, writing
from softdebias.experiment.cards.check import check_of
from softdebias.experiment.cards.paths import without_folders
from softdebias.report.card import card_page
from softdebias.results import AttributeNames, Card, Score, Source
from softdebias.store.json_files import read_json
from synthetic import QUICK, labelled_texts, planted_embedding

pytestmark = pytest.mark.usefixtures("no_probes", "no_views")

TASK = "--task", "t.csv", "--task-label", "job", "--task-class", "gender"
SEARCH = {"task": "t.csv", "task_label": "job", "task_class": "gender", "task_kind": "rank"}
HARD = "debias", "given.bin", "--method", "hard"
GENDER = AttributeNames("gender", ("male", "female"))
STORED = Path(__file__).parents[1] / "stored/release-0.3.0"


@pytest.fixture(autouse=True)
def in_a_folder_with_a_task(tmp_path, monkeypatch, vectors_file):
    monkeypatch.chdir(tmp_path)
    shutil.copy(vectors_file, "given.bin")
    write_task(400)


def write_task(count, seed=0):
    known = {"pilot": "w0", "nurse": "w1"}  # a query must be in the vocabulary
    rows = ((text, known[job], gender) for text, job, gender in labelled_texts(count, seed))
    write_table("t.csv", [("text", "job", "gender"), *rows])


def write_table(name, rows):
    Path(name).write_text("".join(f"{','.join(row)}\n" for row in rows))


def card_of(name):
    return json.loads(Path(f"{name}.card.json").read_text())


def page_of(name):
    return Path(f"{name}.card.md").read_text()


def checked(cli, command, vectors=None, code=0):
    _, verb, name, *flags = shlex.split(command)
    cli(verb, vectors or name, *flags, code=code)


def scores(**values):
    return {key.replace("__", "/"): Score(value) for key, value in values.items()}


def test_a_check_fails_on_the_source_though_the_task_got_no_fairer(cli):
    cli(*HARD, "--out", "out.bin", *TASK)
    card = card_of("out.bin")
    assert "direct_bias_published<" in card["check"]
    assert card["attribute_of"]["task/tpr_gap"] == "gender"
    checked(cli, card["check"])
    checked(cli, card["check"], "given.bin", code=3)


@pytest.mark.parametrize(("gap", "is_offered"), [(0.16, False), (0.139, False), (0.1, True)])
def test_only_a_lower_bias_earns_a_check(gap, is_offered):
    before = scores(task__tpr_gap=0.14, task__accuracy=0.5, direct_bias=0.1)
    after = scores(task__tpr_gap=gap, task__accuracy=0.9, direct_bias=0.1)
    assert bool(check_of(after, before, GENDER, [GENDER], 50, {})) == is_offered


@pytest.mark.parametrize(("bias", "is_offered"), [(0.09, False), (0.005, True)])
def test_without_scores_from_before_direct_bias_must_be_far_under_chance(bias, is_offered):
    assert bool(check_of(scores(direct_bias=bias), {}, GENDER, [GENDER], 50, {})) == is_offered


def test_an_edit_that_changes_nothing_gets_no_check():
    softdebias.compare("given.bin", {}, "run", edits={"mine": lambda rows, _: rows})
    card = softdebias.export("run", "out.bin", variant="mine", edits={"mine": lambda rows, _: rows})
    assert card["check"] is None
    assert "There is no check" in page_of("out.bin")


def test_a_card_names_the_field_that_was_debiased(cli, corpus, few_strides):
    lines = Path(corpus).read_text().splitlines()
    regions = (("north", "south")[row % 2] for row in range(len(lines)))
    write_table("r.csv", [("text", "region"), *zip(lines, regions, strict=True)])
    cli("train", "r.csv", "--class-field", "region", "--out", "run", *QUICK)
    page = page_of("run/vectors.bin")
    assert "debiased for region (north, south). They were not debiased for gender." in page
    assert card_of("run/vectors.bin")["check"] is None


@pytest.mark.parametrize("task_is_there", [True, False])
def test_a_changed_edit_does_not_keep_the_runs_task_scores(task_is_there):
    def projected(rows, words):
        return rows - rows @ words.direction.T @ words.direction

    results = softdebias.compare("given.bin", {}, "run", edits={"mine": projected}, **SEARCH)
    expected = softdebias.evaluate("given.bin", **SEARCH)["vectors"]["scores"]["task/rank_shift"]
    stale = results["variants"][-1]["scores"]["task/rank_shift"]["value"]
    assert stale != pytest.approx(expected["value"], abs=1e-3)
    if not task_is_there:
        Path("t.csv").unlink()
    card = softdebias.export("run", "out.bin", variant="mine", edits={"mine": lambda rows, _: rows})
    if task_is_there:
        assert card["after"]["task/rank_shift"]["value"] == pytest.approx(expected["value"])
    else:
        assert "task/rank_shift" not in card["after"]
        assert "left out: the user's own function was run again" in page_of("out.bin")


def test_a_changed_task_is_scored_again_before_and_after():
    results = softdebias.compare("given.bin", {}, "run", posthoc="hard", **SEARCH)
    write_task(300, seed=1)
    card = softdebias.export("run", "out.bin", variant="hard")
    for column, name in (("before", "given.bin"), ("after", "out.bin")):
        score = softdebias.evaluate(name, **SEARCH)["vectors"]["scores"]["task/precision"]
        assert card[column]["task/precision"]["value"] == pytest.approx(score["value"])
    stale = results["variants"][0]["scores"]["task/precision"]["value"]
    assert card["before"]["task/precision"]["value"] != pytest.approx(stale)


@pytest.mark.parametrize("first", ["hard", "blind"])
def test_a_second_attributes_card_names_and_checks_both(cli, first):
    pairs = [[f"w{2 * n}", f"w{2 * n + 1}"] for n in range(5, 13)]
    neutral = [f"w{n}" for n in range(100, 140)]
    head = 'attribute = "size"\nclasses = ["big", "small"]\n'
    Path("size.toml").write_text(f"{head}definitional = {pairs}\nneutral = {neutral}\n")
    embedding = planted_embedding()
    vectors = embedding.vectors.copy()
    for big, _ in pairs:
        vectors[embedding.vocabulary.words.index(big), -1] += 8 * np.abs(vectors).max()
    write_vectors(Path("given.bin"), Embedding(embedding.vocabulary, vectors))
    cli("debias", "given.bin", "--method", first, "--out", "one.bin")
    cli("debias", "one.bin", "--method", "blind", "--words", "size.toml", "--out", "two.bin")
    page = page_of("two.bin")
    assert "for size (big, small). Their source had already been debiased for gender" in page
    assert "he and she" not in page
    own, earlier = card_of("two.bin")["check"].split(" && ")
    for command, source in ((own, "one.bin"), (earlier, "given.bin")):
        checked(cli, command)
        checked(cli, command, source, code=3)


@pytest.mark.parametrize("is_of_these_vectors", [True, False])
def test_a_stored_card_passes_its_attribute_on(cli, is_of_these_vectors):
    shutil.copy(STORED / "hard.bin" if is_of_these_vectors else "given.bin", "hard.bin")
    shutil.copy(STORED / "hard.bin.card.json", ".")
    cli("debias", "hard.bin", "--method", "hard", "--out", "out.bin")
    assert len(card_of("out.bin")["earlier"]) == is_of_these_vectors


def test_a_stored_card_is_still_ours_to_replace(cli):
    for suffix in ("md", "json"):
        shutil.copy(STORED / f"hard.bin.card.{suffix}", ".")
    cli(*HARD, "--out", "hard.bin")
    assert card_of("hard.bin")["source"]["name"] == "given.bin"


def test_a_card_has_the_audit_and_its_warnings_without_folders(cli, tmp_path_factory):
    cues = tmp_path_factory.mktemp("a private folder") / "cues.toml"
    lists = [[f"w{n}" for n in range(start, start + 4)] for start in (20, 40)]
    cues.write_text(f'attribute = "origin"\nclasses = ["a", "b"]\ncues = {lists}\n')
    cli(*HARD, "--out", "out.bin", *TASK, "--task-kind", "rank", "--audit", cues)
    page = page_of("out.bin")
    card = card_of("out.bin")
    assert "- cues.toml: with 4 cues" in page
    assert "private" not in page + json.dumps(card)
    assert "not a legal finding" in page
    assert all(f"| origin | {title}" in page for title in ("Before", "After"))
    assert "task/audit/origin/impact_ratio>" in card["check"]
    shutil.copy(cues, ".")
    checked(cli, card["check"])


def test_a_card_says_why_a_search_has_no_scores(cli):
    write_table("t.csv", [("text", "job", "gender"), *labelled_texts(400)])
    cli(*HARD, "--out", "out.bin", *TASK, "--task-kind", "rank")
    assert "Rank shift is undefined: the vocabulary lacks most queries" in page_of("out.bin")


@pytest.mark.parametrize(
    ("was", "now", "words"),
    [(0.01, 0.01, "still"), (0.01, 0.3, "no longer"), (0.3, 0.3, "do not"), (0.3, 0.01, "age")],
)
def test_an_audits_finding_is_put_in_words(was, now, words):
    before, after = (scores(task__audit__age__p_value=p) for p in (was, now))
    card = replace(read_json(STORED / "hard.bin.card.json", Card), before=before, after=after)
    assert f"{words} differ by more than chance" in card_page(card)


def test_a_warning_stays_text():
    warnings = ["1. <b>.bin: odd", "- a", "+ b"]
    card = replace(read_json(STORED / "hard.bin.card.json", Card), warnings=warnings)
    html = MarkdownIt().render(card_page(card))
    assert all(f"<li>{one}</li>" in html for one in ("1. &lt;b&gt;.bin: odd", "- a", "+ b"))


def test_an_unknown_path_loses_its_folders_and_other_slashes_stay():
    text = "/home/me/a.txt: he/she in data/b.txt (../up/c.txt)"
    assert without_folders(text, []) == "a.txt: he/she in data/b.txt (c.txt)"


@pytest.mark.parametrize("out", [("--out", "out.bin"), ("--out", "out", "--format", "model2vec")])
def test_a_full_disk_leaves_nothing_and_the_command_then_works(cli, monkeypatch, out):
    def full(*_):
        assert not Path(out[1]).exists()  # so a kill here leaves no vectors either
        raise OSError(errno.ENOSPC, "No space left on device")

    there = set(Path().iterdir())
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(writing, "write_bytes", full)
        softdebias.debias("given.bin", "hard", out=out[1], format=out[3] if out[2:] else None)
    assert set(Path().iterdir()) == there
    cli(*HARD, *out)


@pytest.mark.parametrize("left", [["json"], ["json", "md"]])
def test_the_command_works_after_a_kill_between_the_renames(cli, left):
    cli(*HARD, "--out", "out.bin")
    for path in Path().glob("out.bin*"):
        if path.suffix[1:] not in left:
            path.unlink()
    cli(*HARD, "--out", "out.bin")


def test_a_file_that_appears_meanwhile_is_not_overwritten(monkeypatch):
    def racing(path):
        Path("out.bin").write_text("theirs")
        return "0"

    monkeypatch.setattr(contents, "file_sha256", racing)
    with pytest.raises(InputError, match="exists already"):
        softdebias.debias("given.bin", "hard", out="out.bin")
    assert [path.read_text() for path in Path().glob("out.bin*")] == ["theirs"]


def test_the_head_keeps_text_as_text_and_finds_a_licence_in_any_case(cli):
    softdebias.convert("given.bin", "source", format="model2vec")
    head = "language:\n- en\n- no\nlicense_name: 1.10\nbase_model: some/grandparent"
    Path("source/README.md").write_text(f"---\n{head}\n---\n# A model\n")
    Path("source/license.txt").write_text("My terms.")
    cli("debias", "source", "--method", "hard", "--out", "out")
    card = ModelCard.load("out/README.md")
    assert (card.data.language, card.data.license_name) == (["en", "no"], "1.10")
    assert (card.data.base_model, card.data.library_name) == (None, "model2vec")
    assert "see its file license.txt" in card.text
    assert Path("out/license.txt").read_text() == "My terms."


def test_the_base_model_is_the_source_on_the_hub():
    source = Source("hf:lab/parent", terms={"base_model": "some/grandparent"})
    assert contents._published(source).terms == {"base_model": "lab/parent"}


def test_a_name_with_a_leading_dash_is_no_flag(cli):
    shutil.copy("given.bin", "-in.bin")
    cli("debias", "./-in.bin", "--method", "pca", "--out", "./-o.bin")
    card = card_of("-o.bin")
    assert card["command"].startswith("softdebias debias ./-in.bin")
    checked(cli, card["check"])


def test_a_row_that_a_program_handed_over_is_refused(cli):
    cli("compare", "given.bin", "--posthoc", "hard", "--out", "run")
    results = json.loads(Path("run/results.json").read_text())
    Path("run/results.json").write_text(json.dumps(results | {"sources": []}))
    assert "no file to export" in cli("export", "run", "hard", "--out", "o.bin", code=2).err


def test_a_tuned_variant_is_set_against_the_untouched_vectors(cli, corpus, few_strides):
    flags = "--init", "given.bin", "--epochs", 1, "--lambdas", 10, "--posthoc", ""
    cli("sweep", corpus, *flags, "--seeds", 1, "--threads", 1, "--out", "run")
    card = softdebias.export("run", "out.bin", variant="lambda-10")
    given = softdebias.evaluate("given.bin")["vectors"]["scores"]["direct_bias"]["value"]
    assert card["before_name"] == "untouched"
    assert card["before"]["direct_bias"]["value"] == pytest.approx(given, abs=1e-4)
    checked(cli, card["check"])
    checked(cli, card["check"], "given.bin", code=3)
