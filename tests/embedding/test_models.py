"""Model folders, held against the real model2vec, and the token tables of real transformers."""

import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import tokenizers
import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import LocalEntryNotFoundError
from hypothesis import given
from hypothesis import strategies as st
from model2vec import StaticModel

import softdebias
from softdebias.api.conversions import keyed_vectors
from softdebias.embedding.reading import VectorSource, read_vectors
from softdebias.embedding.word_tokenizer import same_rules
from softdebias.words.keys import rules_for
from softdebias.words.tokenizer import Tokenizer
from synthetic import QUICK, planted_embedding

EMBEDDING = planted_embedding()
PHRASES = ("C++", "a b", "a b c", ".NET", "b-a")
PARTS = [*"abcIln\u03c3Σİé'\u2019_*:-+., \n\u00ad\u0301", "innen", "qu", "C++", ".NET", "a  b"]


@given(
    st.lists(st.sampled_from(PARTS), max_size=30).map("".join),
    st.builds(
        Tokenizer,
        st.booleans(),
        st.booleans(),
        st.sampled_from([None, "de", "fr", "tr"]),
        st.sampled_from([(), PHRASES]),
    ),
)
def test_a_folders_tokenizer_follows_our_rules(text, ours):
    text = text.replace("Σ", "aΣ ")  # Python's rule for it also looks past accents and full stops
    words = list(dict.fromkeys(ours(text)))
    rules = rules_for(words, ours)
    theirs = same_rules(rules, words)
    pieces = theirs.pre_tokenizer.pre_tokenize_str(theirs.normalizer.normalize_str(text))
    assert [piece.replace(" ", "_") for piece, _ in pieces] == rules(text)
    # Each key is found by itself.
    assert [theirs.encode(word).ids for word in words] == [[row] for row in range(len(words))]


def test_model2vec_gives_the_mean_of_our_vectors(cli, corpus, tmp_path):
    (terms := tmp_path / "terms").write_text("Software Engineer\nC++\n")
    (text := tmp_path / "text").write_text(corpus.read_text() + "a software engineer in C++.\n" * 9)
    cli(
        "train",
        text,
        "--out",
        tmp_path / "run",
        *QUICK,
        "--format",
        "model2vec",
        "--phrases",
        terms,
    )
    ours = keyed_vectors(read_vectors(tmp_path / "run/vectors.bin"))
    model = StaticModel.from_pretrained(tmp_path / "run/model2vec")
    mean = ours[["she", "software_engineer", "c++", "t1w2"]].mean(axis=0)
    assert model.encode("She, unknown SOFTWARE  engineer (C++): t1w2") == pytest.approx(
        mean, abs=1e-6
    )
    cli("convert", tmp_path / "run/model2vec", "--out", tmp_path / "back.bin")
    assert (tmp_path / "back.bin").read_bytes() == (tmp_path / "run/vectors.bin").read_bytes()
    report = softdebias.evaluate(tmp_path / "run/model2vec", neutral=terms)
    assert list(report["vectors"]["words"]) == ["software_engineer", "c++"]
    assert "exists already" in cli("convert", tmp_path / "back.bin", "--out", text, code=2).err


@pytest.fixture
def word_pieces():
    tokens = ["[UNK]", "a", "##ish", *EMBEDDING.vocabulary.words]
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.WordPiece({t: n for n, t in enumerate(tokens)})
    )
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    return tokenizer, np.concatenate([np.ones((3, 20), np.float32), EMBEDDING.vectors])


def test_a_static_model_comes_back_with_its_pieces_edited(cli, word_pieces, tmp_path):
    tokenizer, rows = word_pieces
    order, weights = np.arange(len(rows))[::-1].copy(), np.linspace(1, 2, len(rows))
    before = StaticModel(
        rows[order], tokenizer, weights=weights, token_mapping=order, normalize=False
    )
    before.save_pretrained(tmp_path / "in")
    cli("debias", tmp_path / "in", "--method", "hard", "--out", tmp_path / "out")
    after, texts = StaticModel.from_pretrained(tmp_path / "out"), ["w1", "w1ish", "w2ish w3"]
    assert after.tokens[: len(before.tokens)] == before.tokens
    assert (
        "written whole"
        in cli("convert", tmp_path / "in", "--limit", 9, "--out", tmp_path / "x", code=2).err
    )
    direction = after.encode("he") / np.linalg.norm(after.encode("he"))
    direction -= after.encode("she") / np.linalg.norm(after.encode("she"))
    assert after.encode(texts) @ direction == pytest.approx([0, 0, 0], abs=1e-5)
    assert np.abs(before.encode(texts) @ direction).min() > 0.01
    lengths = np.linalg.norm(rows, axis=1) * weights
    assert np.linalg.norm(after.embedding[: len(rows)], axis=1) == pytest.approx(lengths, rel=1e-5)


def test_a_sharded_transformer_in_bfloat16_and_what_is_refused(cli, word_pieces, tmp_path):
    tokenizer, rows = word_pieces
    assert "no tokenizer.json" in cli("evaluate", tmp_path, code=2).err
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    assert "as safetensors" in cli("evaluate", tmp_path, code=2).err
    name, table = "model.embed_tokens.weight", torch.from_numpy(rows).bfloat16()
    index = json.dumps({"weight_map": {name: "part", "lm_head.weight": "absent"}})
    (tmp_path / "model.safetensors.index.json").write_text(index)
    (tmp_path / "part").write_bytes(safetensors.torch.save({name: table}))
    words = VectorSource(str(tmp_path)).load()
    assert "##ish" not in words.vocabulary.rows
    assert words.vectors[words.vocabulary.rows["he"]] == pytest.approx(rows[3], rel=0.01)
    (tmp_path / "part").write_bytes(safetensors.torch.save({name: table})[:-9])
    assert "damaged" in cli("evaluate", tmp_path, code=2).err


@pytest.mark.parametrize(
    ("model", "token"),
    [("sentence-transformers/all-MiniLM-L6-v2", "nurse"), ("openai-community/gpt2", "\u0120nurse")],
)
@pytest.mark.external
def test_a_real_transformers_table(model, token):
    try:  # with the hub's own client, so that no fault of ours can become a skip
        tokenizer = hf_hub_download(model, "tokenizer.json")
        weights = hf_hub_download(model, "model.safetensors")
    except LocalEntryNotFoundError as error:
        pytest.skip(f"the hub cannot be reached: {error}")
    words = VectorSource(f"hf:{model}").load()
    vocabulary = json.loads(Path(tokenizer).read_bytes())["model"]["vocab"]
    with safetensors.safe_open(weights, "np") as file:
        name = "wte.weight" if "gpt2" in model else "embeddings.word_embeddings.weight"
        row = file.get_slice(name)[vocabulary[token]]
    assert (words.vectors[words.vocabulary.rows["nurse"]] == row).all()
    assert not {"##ing", "[CLS]", "ologist"} & words.vocabulary.rows.keys()
    report = softdebias.evaluate(f"hf:{model}", limit=16_000)
    assert report["vectors"]["words"]["nurse"]["leans"] == "female"
    assert report["vectors"]["scores"]["wordsim353"]["value"] > 0.5
    assert "first layer" in report["warnings"][0]
