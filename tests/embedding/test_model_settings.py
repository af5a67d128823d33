"""A model's saved settings count as they do in its own library."""

import json

import numpy as np
import pytest
import safetensors.numpy
from model2vec import StaticModel
from tokenizers import Tokenizer, models, pre_tokenizers

import softdebias
from softdebias.embedding.reading import VectorSource
from softdebias.geometry import unit
from softdebias.notices import collected_warnings
from synthetic import planted_embedding

pytestmark = pytest.mark.usefixtures("no_views", "no_probes")

CONFIG = "config_sentence_transformers.json"
TEXTS = ["she w1", "he w2 unheard w3", "w5"]
SETTINGS = {"truncate_dim": 8, "prompts": {"q": "w7 w8 "}, "default_prompt_name": "q"}


def tokenizer_and_rows():
    embedding = planted_embedding()
    words = [*embedding.vocabulary.words, "[UNK]"]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return tokenizer, np.pad(embedding.vectors, ((0, 1), (0, 0))).astype(np.float32)


def saved(folder, settings, *modules, table="embedding.weight", columns=None):
    tokenizer, rows = tokenizer_and_rows()
    folder.mkdir(exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    safetensors.numpy.save_file({table: rows[:, :columns].copy()}, folder / "model.safetensors")
    kinds = [{"type": f"models.{kind}"} for kind in ("StaticEmbedding", *modules)]
    (folder / "modules.json").write_text(json.dumps(kinds))
    (folder / CONFIG).write_text(json.dumps(settings))
    return folder


def as_the_library_encodes(folder):
    """sentence-transformers 6.3 adds the prompt, takes the mean, normalises, and then truncates."""
    settings = json.loads((folder / CONFIG).read_text())
    prompt = settings.get("prompts", {}).get(settings.get("default_prompt_name")) or ""
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    rows = safetensors.numpy.load_file(folder / "model.safetensors")["embedding.weight"]
    means = np.array([rows[tokenizer.encode(prompt + text).ids].mean(axis=0) for text in TEXTS])
    if "Normalize" in (folder / "modules.json").read_text():
        means = unit(means)
    return pytest.approx(means[:, : settings.get("truncate_dim")], abs=1e-5)


def loaded(folder):
    return VectorSource(str(folder)).load()


@pytest.mark.parametrize("modules", [(), ("Normalize",)])
@pytest.mark.parametrize(
    ("settings", "matters"),
    [
        (SETTINGS, True),
        ({"truncate_dim": 8}, True),
        (SETTINGS | {"truncate_dim": None}, True),
        ({"truncate_dim": 999, "prompts": {"q": "w7 "}}, False),
        ({"default_prompt_name": "query"}, False),
        ({"prompts": {"q": None}, "default_prompt_name": "q"}, False),
    ],
)
def test_a_texts_vector_is_the_librarys(tmp_path, settings, matters, modules):
    folder = saved(tmp_path / "in", settings, *modules)
    embedding = loaded(folder)
    found = embedding.encoder.encode(TEXTS)
    assert found == as_the_library_encodes(folder)
    assert (found != as_the_library_encodes(saved(tmp_path / "bare", {}, *modules))) == matters
    widened = embedding.model.with_words(("chairwoman",))
    assert widened.encoder.encode(TEXTS) == as_the_library_encodes(folder)
    softdebias.convert(folder, tmp_path / "copy")
    assert found == as_the_library_encodes(tmp_path / "copy")


@pytest.mark.parametrize("modules", [(), ("Normalize",)])
def test_only_the_kept_columns_are_debiased_and_written(tmp_path, modules):
    softdebias.debias(saved(tmp_path / "in", SETTINGS, *modules), "hard", out=tmp_path / "out")
    narrow = saved(tmp_path / "narrow", SETTINGS | {"truncate_dim": None}, *modules, columns=8)
    softdebias.debias(narrow, "hard", out=tmp_path / "expected")
    found = loaded(tmp_path / "out").encoder.encode(TEXTS)
    assert found == as_the_library_encodes(tmp_path / "out")
    assert found == as_the_library_encodes(tmp_path / "expected")
    assert found != as_the_library_encodes(narrow)


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        *(({"truncate_dim": dim}, "whole number") for dim in (0, 1, -4, 8.5, "8", True)),
        ({"default_prompt_name": "q"}, "no text of that name"),
        ({"default_prompt_name": ["q"]}, "no text of that name"),
        ({"default_prompt_name": "q", "prompts": {"q": 3}}, "no text of that name"),
        ([], "not a JSON object"),
    ],
)
def test_bad_settings_are_refused(tmp_path, settings, problem):
    with pytest.raises(softdebias.InputError, match=problem):
        loaded(saved(tmp_path, settings))


@pytest.mark.parametrize("settings", [{}, SETTINGS])
def test_settings_that_model2vec_ignores_get_a_warning(tmp_path, settings):
    tokenizer, rows = tokenizer_and_rows()
    StaticModel(rows, tokenizer).save_pretrained(tmp_path)
    (tmp_path / CONFIG).write_text(json.dumps(settings))
    with collected_warnings() as warnings:
        loaded(tmp_path)
    assert ("without the truncate_dim" in "".join(warnings)) == bool(settings)


@pytest.mark.parametrize("table", ["embeddings.word_embeddings.weight", "embedding.weight"])
def test_a_transformers_user_learns_how_to_score_the_real_model(tmp_path, monkeypatch, table):
    saved(tmp_path, {}, table=table)
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: tmp_path)
    with collected_warnings() as warnings:
        loaded("hf:some/model")
    advice = "softdebias.evaluate(SentenceTransformer('some/model'), task=...)"
    assert (advice in "".join(warnings)) == (table != "embedding.weight")


def test_only_a_heads_file_makes_a_classifier(tmp_path):
    tokenizer, rows = tokenizer_and_rows()
    config = {"head_config": {"n_layers": 1}}
    StaticModel(rows, tokenizer, config).save_pretrained(folder := tmp_path / "in")
    assert "head_config" in (folder / "config.json").read_text()
    softdebias.debias(folder, "hard", out=tmp_path / "out")
    assert "head_config" not in (tmp_path / "out/config.json").read_text()
    (folder / "head.safetensors").touch()
    with pytest.raises(softdebias.InputError, match="without that file"):
        softdebias.debias(folder, "hard", out=tmp_path / "refused")
