"""A model is scored, edited and trained as it encodes, by model2vec's own account."""

import json

import numpy as np
import pytest
import safetensors.numpy
import tokenizers
from model2vec import StaticModel
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers

import softdebias
from softdebias.embedding.reading import VectorSource
from softdebias.geometry import unit
from synthetic import QUICK, labelled_texts, planted_embedding

pytestmark = pytest.mark.usefixtures("no_views", "no_probes", "few_strides")

EMBEDDING = planted_embedding()
TEXTS = ["She's a chairwoman.", "w1 \u2603 w2s", "he " * 600 + "w3", "", "HE, w77 and w5s"]
KINDS = ["WordPiece", "Unigram", "BPE"]


def subword_tokenizer(kind):
    """It has the embedding's words but for chairwoman, which it spells from pieces."""
    words = [word for word in EMBEDDING.vocabulary.words if word != "chairwoman"]
    words = [*dict.fromkeys([*words, "a", "chair", "chairman", "and"])]
    if kind == "WordPiece":
        tokens = ["[UNK]", *words, "'", "s", ".", ",", "##s", "##woman"]
        tokenizer = Tokenizer(models.WordPiece({token: n for n, token in enumerate(tokens)}))
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    elif kind == "Unigram":  # as model2vec 0.7 distilled BERT, with a decoder that keeps the mark
        tokens = ["[UNK]", *(f"\u2581{word}" for word in words), "'", "s", ".", ",", "woman"]
        tokenizer = Tokenizer(models.Unigram([(token, -1.0) for token in tokens], unk_id=0))
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    else:  # with a second token for a text's first word
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = tokenizers.trainers.BpeTrainer(
            vocab_size=9000, initial_alphabet=alphabet, show_progress=False
        )
        tokenizer.train_from_iterator([f"{word} {word}" for word in words], trainer)
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.decoder = decoders.ByteLevel() if kind == "BPE" else decoders.WordPiece()
    return tokenizer


def saved_model(folder, kind, **settings):
    tokenizer = subword_tokenizer(kind)
    rows = np.random.default_rng(0).normal(size=(tokenizer.get_vocab_size(), 20)).astype(np.float32)
    for token, number in tokenizer.get_vocab().items():
        row = EMBEDDING.vocabulary.rows.get(token.lstrip("#\u2581\u0120"))
        rows[number] = rows[number] if row is None else EMBEDDING.vectors[row]
    StaticModel(rows, tokenizer, **settings).save_pretrained(folder)
    return folder


def independent_scores(folder, texts, jobs, genders):
    vectors = StaticModel.from_pretrained(folder).encode(list(texts))
    classifier = make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cg", tol=1e-7))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    right = cross_val_predict(classifier, vectors, jobs, cv=folds) == jobs
    first, second = (
        np.array([right[(jobs == job) & (genders == gender)].mean() for job in np.unique(jobs)])
        for gender in np.unique(genders)
    )
    return {"task/accuracy": right.mean(), "task/tpr_gap": np.sqrt(np.mean((first - second) ** 2))}


def check_the_task_before_and_after(folder, rows, tmp_path):
    rows = list({row[0]: row for row in rows}.values())
    path = tmp_path / "task.jsonl"
    path.write_text("\n".join(json.dumps({"text": t, "job": j, "sex": s}) for t, j, s in rows))
    task = {"task": path, "task_label": "job", "task_class": "sex"}
    softdebias.debias(folder, "blind", out=tmp_path / "blind")
    softdebias.train(path, tmp_path / "run", init=folder, epochs=1, device="cpu", **task)
    trained = json.loads((tmp_path / "run/results.json").read_text())["variants"][0]["scores"]
    found = {}
    for model in (folder, tmp_path / "blind", tmp_path / "run/model2vec"):
        found[model] = softdebias.evaluate(model, **task)["vectors"]["scores"]
        for key, expected in independent_scores(
            model, *map(np.array, zip(*rows, strict=True))
        ).items():
            assert found[model][key]["value"] == pytest.approx(expected, abs=0.004)
    for key in ("task/tpr_gap", "direct_bias", "control_pairs"):
        assert trained[key]["value"] == pytest.approx(found[model][key]["value"], abs=1e-4)
    assert (
        found[tmp_path / "blind"]["task/flips"]["value"] < found[folder]["task/flips"]["value"] / 3
    )
    return [scores["task/tpr_gap"]["value"] for scores in found.values()]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("normalize", [False, True])
def test_a_texts_vector_is_that_of_model2vec(tmp_path, kind, normalize):
    saved_model(tmp_path, kind, normalize=normalize)
    expected = StaticModel.from_pretrained(tmp_path).encode(TEXTS)
    assert VectorSource(str(tmp_path)).load().encoder.encode(TEXTS) == pytest.approx(
        expected, abs=1e-4
    )


@pytest.mark.parametrize("kind", KINDS)
def test_the_task_sees_what_the_model_sees(tmp_path, kind):
    rows = [(text.replace(" ", "'s ", 1), job, sex) for text, job, sex in labelled_texts(900)]
    before, blind, _ = check_the_task_before_and_after(
        saved_model(tmp_path / "in", kind), rows, tmp_path
    )
    assert before > 0.4 > 0.15 > blind
    trained = StaticModel.from_pretrained(tmp_path / "run/model2vec")
    assert type(trained.tokenizer.model).__name__ == kind
    lengths = (
        np.linalg.norm(model.embedding[:900], axis=1)
        for model in (trained, StaticModel.from_pretrained(tmp_path / "in"))
    )
    assert next(lengths) == pytest.approx(next(lengths), rel=1e-4)


@pytest.mark.external
@pytest.mark.parametrize("name", ["google-bert/bert-base-cased", "distilbert/distilgpt2"])
def test_the_task_on_a_real_tokenizer_and_table(tmp_path, name):
    try:
        table = VectorSource(f"hf:{name}").load().model
    except softdebias.InputError as error:
        if "cannot download" not in str(error):
            raise
        pytest.skip(f"the hub cannot be reached: {error}")
    StaticModel(table.rows[:, :48], table.tokens.tokenizer).save_pretrained(tmp_path / "in")
    known = list(table.tokens.words)[3000:]
    rows = []
    for text, job, sex in labelled_texts(900):
        pronoun, topic, other = text.split()
        subject = {"w0": "aerodynamics", "w1": "phlebotomy"}[topic]
        rows.append((f"{pronoun.title()}'s into {subject} and {known[int(other[1:])]}.", job, sex))
    before, blind, _ = check_the_task_before_and_after(tmp_path / "in", rows, tmp_path)
    assert blind < before / 2


@pytest.mark.parametrize("kind", KINDS)
def test_a_pair_is_treated_alike_though_one_word_is_made_of_subwords(tmp_path, kind):
    folder = saved_model(tmp_path / "in", kind)
    assert len(StaticModel.from_pretrained(folder).tokenize(["a chairwoman"])[0]) > 2
    (shown,) = softdebias.inspect(folder, "chairwoman")["words"]
    assert shown["exempt"]
    softdebias.debias(folder, "hard", out=tmp_path / "out")
    model = StaticModel.from_pretrained(tmp_path / "out")
    words = [f"a {word}" for word in ("he", "she", "chairman", "chairwoman", "chair")]
    he, she, man, woman, chair = unit(
        np.array([rows[1:].sum(axis=0) for rows in model.encode_as_sequence(words)])
    )
    assert man @ (he - she) == pytest.approx(-woman @ (he - she), abs=1e-5)
    assert man @ (he - she) > 0.1
    assert chair @ (he - she) == pytest.approx(0, abs=1e-5)


def sentence_transformers_folder(folder, place, *modules):
    (folder / place).mkdir(parents=True, exist_ok=True)
    tokenizer = subword_tokenizer("WordPiece")
    rows = StaticModel.from_pretrained(saved_model(folder.parent / "source", "WordPiece")).embedding
    tokenizer.save(str(folder / place / "tokenizer.json"))
    safetensors.numpy.save_file({"embedding.weight": rows}, folder / place / "model.safetensors")
    kinds = [
        {"type": f"sentence_transformers.models.{kind}"} for kind in ("StaticEmbedding", *modules)
    ]
    (folder / "modules.json").write_text(json.dumps(kinds))
    (folder / "config_sentence_transformers.json").write_text("{}")
    return tokenizer, rows


@pytest.mark.parametrize("place", ["", "0_StaticEmbedding"])
def test_sentence_transformers_keeps_unknown_tokens_and_its_layout(tmp_path, place):
    tokenizer, rows = sentence_transformers_folder(tmp_path / "in", place, "Normalize")
    texts = list(filter(None, TEXTS))
    expected = unit(np.array([rows[tokenizer.encode(text).ids].mean(axis=0) for text in texts]))
    softdebias.convert(tmp_path / "in", tmp_path / "out")
    assert (tmp_path / "out" / place / "model.safetensors").exists()
    encoder = VectorSource(str(tmp_path / "out")).load().encoder
    assert encoder.encode(texts) == pytest.approx(expected, abs=1e-5)


def test_what_cannot_be_kept_is_refused_by_name(cli, tmp_path, monkeypatch):
    def refusal(folder):
        return cli("debias", folder, "--method", "hard", "--out", tmp_path / "out", code=2).err

    sentence_transformers_folder(tmp_path / "dense", "", "Dense")
    assert "its module Dense" in refusal(tmp_path / "dense")
    folder = saved_model(tmp_path / "in", "WordPiece")
    (folder / "head.safetensors").touch()
    assert "classifier head (head.safetensors)" in refusal(folder)
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: folder)
    assert "classifier head" in refusal("hf:some/model")
    (folder / "config.json").unlink()  # as in a cache that holds only a part
    assert "config.json is missing. Go online" in refusal("hf:some/model")
    (folder / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1")
    assert "git lfs pull" in refusal(folder)
    assert not (tmp_path / "out").exists()


def test_a_failed_write_is_no_traceback(cli, vectors_file, tmp_path, monkeypatch):
    def fail(*_, **__):
        raise Exception("No space left on device (os error 28)")

    monkeypatch.setattr(StaticModel, "save_pretrained", fail)
    flags = ("--format", "model2vec", "--out", tmp_path / "out")
    assert "No space left" in cli("convert", vectors_file, *flags, code=1).err
    assert not list(tmp_path.iterdir())


def tokens_in(folder, text):
    model = StaticModel.from_pretrained(folder)
    return [model.tokens[token] for token in model.tokenize([text])[0]]


def test_an_export_finds_every_key_in_running_text(tmp_path):
    keys = ["Humana", "'s", "do", "n't", "u.s.", "e-mail", ",", "police_officer", "c++", "o'clock"]
    lines = (f"{key} 1.5 0.{row}\n" for row, key in enumerate([*EMBEDDING.vocabulary.words, *keys]))
    (tmp_path / "v.txt").write_text("".join(lines))
    softdebias.convert(tmp_path / "v.txt", tmp_path / "out", format="model2vec")
    text = "She\u2019s Humana, don't E-mail U.S. Police  officer (C++) police_officer o'clock mail"
    expected = ["she", "'s", "Humana", ",", "do", "n't", "e-mail", "u.s.", "police officer", "c++"]
    assert tokens_in(tmp_path / "out", text) == [*expected, "police officer", "o'clock"]
    # The task finds the same words in the plain file.
    plain = VectorSource(str(tmp_path / "v.txt")).load()
    rows = plain.splitter.bags([text]).counts.indices
    assert {plain.vocabulary.words[row] for row in rows} == {*keys, "she"}


def test_an_export_follows_the_run_that_the_vectors_are_from(cli, corpus, tmp_path):
    (tmp_path / "text").write_text(corpus.read_text() + "Lehrer*innen lehrer innen\n" * 9)
    cli("train", tmp_path / "text", "--out", tmp_path / "run", "--language", "de", *QUICK)
    softdebias.debias(
        tmp_path / "run/vectors.bin", "hard", out=tmp_path / "out", format="model2vec"
    )
    assert tokens_in(tmp_path / "out", "Lehrer*innen") == ["lehrer innen"]


def test_cased_vectors_keep_the_corpuss_case(corpus, tmp_path):
    words = [*EMBEDDING.vocabulary.words, *(f"Name{n}" for n in range(50))]
    rows = np.random.default_rng(0).normal(size=(len(words), 2))
    (tmp_path / "v.txt").write_text(
        "".join(f"{w} {a} {b}\n" for w, (a, b) in zip(words, rows, strict=True))
    )
    (tmp_path / "text").write_text(corpus.read_text() + "Humana and Name1\n" * 9)
    options = {"init": tmp_path / "v.txt", "lambda_": 0, "epochs": 1}
    assert "Humana" in softdebias.train(tmp_path / "text", **options)
    assert "Humana" not in softdebias.train(tmp_path / "text", keep_case=False, **options)


def test_a_sweep_from_a_model_stores_models_and_resumes(cli, corpus, tmp_path):
    folder = saved_model(tmp_path / "in", "WordPiece")
    sweep = softdebias.sweep(corpus, tmp_path / "run", init=folder, epochs=1, lambdas=[10])
    variants = {variant["name"]: variant for variant in sweep.results["variants"]}
    assert variants.keys() == {"lambda-0", "lambda-10", "untouched", "pca-1", "hard", "neutralize"}
    assert tokens_in(sweep.folder / variants["lambda-10"]["vectors"], "chairs") == ["chair", "##s"]
    assert "##s" not in sweep.vectors("lambda-10")
    cli("sweep", corpus, "--out", sweep.folder, "--resume", "--lambdas", 1)
    assert (
        "own tokenizer"
        in cli(
            "train", corpus, "--init", folder, "--language", "fr", "--out", tmp_path / "x", code=2
        ).err
    )
