import inspect
import json
import random
import subprocess
import sys
from ast import literal_eval
from pathlib import Path

import msgspec.inspect
import numpy as np
import pytest
import torch
from gensim.models import KeyedVectors

import softdebias
from softdebias.cli.arguments import build_parser
from softdebias.config import Config
from softdebias.config.options import options_of
from synthetic import PAIRS, planted_embedding, words_of

pytestmark = pytest.mark.usefixtures("no_views", "few_strides")

QUICK = {"epochs": 2, "dim": 24, "subsample": 0, "device": "cpu"}


def global_state():
    numpy_state = np.random.get_state()  # noqa: NPY002
    return (
        random.getstate(),
        numpy_state[1].tobytes(),
        numpy_state[2],
        torch.get_rng_state().tolist(),
        torch.get_num_threads(),
    )


@pytest.mark.parametrize("form", ["path", "paths", "lines", "tokens"])
def test_train_takes_paths_and_sentences_and_gives_the_commands_vectors(corpus, sweep, form):
    lines = corpus.read_text().splitlines()
    forms = {
        "path": str(corpus),
        "paths": [corpus],
        "lines": lines,
        "tokens": (iter(line.split()) for line in lines),
    }
    vectors = softdebias.train(forms[form], lambda_=10, **QUICK)
    expected = KeyedVectors.load_word2vec_format(
        sweep.out / "lambda-10/seed-0/vectors.bin", binary=True
    )
    assert np.array_equal(vectors.vectors, expected.vectors)
    assert vectors.most_similar("he") == expected.most_similar("he")


def test_the_functions_are_quiet_and_leave_global_state_alone(corpus, tmp_path, capfd):
    before = global_state()
    swept = softdebias.sweep(corpus, tmp_path / "sweep", lambdas=[10], threads=1, **QUICK)
    baseline = swept.vectors("lambda-0")
    untouched = baseline.vectors.copy()
    for method in ("inlp", "double-hard", "hard", "neutralize"):
        debiased = softdebias.debias(baseline, method)
    report = softdebias.evaluate(debiased, baseline=baseline)
    study = softdebias.analyze([baseline, debiased], tmp_path / "study", k=1)
    embedding = softdebias.to_torch(baseline)

    assert capfd.readouterr() == ("", "")
    assert global_state() == before
    assert np.array_equal(baseline.vectors, untouched)
    in_sweep = swept.results["variants"][-1]["scores"]["displacement"]["value"]
    assert report["vectors"]["scores"]["displacement"]["value"] == pytest.approx(in_sweep)
    assert [studied["name"] for studied in study["embeddings"]] == ["vectors-1", "vectors-2"]
    assert np.array_equal(embedding(torch.tensor(baseline.key_to_index["she"])), baseline["she"])
    with pytest.raises(softdebias.InputError, match="This sweep has: lambda-0"):
        swept.vectors("hard")


def test_mistakes_raise_and_do_not_exit(corpus):
    with pytest.raises(softdebias.InputError, match="Did you mean `epochs`"):
        softdebias.train(corpus, epoch=2)
    with pytest.raises(softdebias.InputError, match="a sentence must be text"):
        softdebias.train([[1, 2]])
    with pytest.raises(softdebias.InputError, match="Pass files as pathlib"):
        softdebias.train([str(corpus)])
    with pytest.raises(softdebias.InputError, match="splitlines"):
        softdebias.train(corpus.read_text())
    with pytest.raises(softdebias.InputError, match="no word has a context"):
        softdebias.train(corpus.read_text().split())
    with pytest.raises(softdebias.InputError, match="must be the path of a file"):
        softdebias.evaluate(corpus, words=["nurse"])
    with pytest.raises(softdebias.DivergedError):
        softdebias.train(corpus, learning_rate=100, **QUICK)


def test_the_penalty_module_debiases_a_model_of_ones_own():
    embedding = planted_embedding()
    target, neutral = torch.from_numpy(embedding.vectors), words_of(embedding).debiased
    penalty = softdebias.ProjectionPenalty(embedding.vocabulary.words)
    left = []
    for weight in (0, 100):
        table = torch.nn.Parameter(target.clone())
        for _ in range(30):  # by hand, since an optimizer takes seconds to import
            table.grad = None
            ((table - target).square().sum(dim=1).mean() + weight * penalty(table)).backward()
            table.data -= 4 * table.grad
        left.append(float(table.detach()[neutral, 0].abs().mean()))
        assert torch.equal(table[~neutral], target[~neutral])
    assert left[1] < left[0] / 5


@pytest.mark.parametrize("command", ["train", "sweep"])
def test_every_option_is_a_flag_and_a_documented_keyword(command):
    sweep_only = {"lambdas", "seeds", "vary", "quality_budget", "pca_ks"}
    assert not sweep_only & options_of("train").keys()
    assert sweep_only < options_of("sweep").keys()
    parser = build_parser()
    for key, option in options_of(command).items():
        value = [] if isinstance(option.kind, msgspec.inspect.BoolType) else ["1"]
        flag = "--" + key.replace("_", "-")
        assert option.is_function or key in parser.parse_args(
            [command, "c", "--out", "o", flag, *value]
        )
        assert f"\n    {option.field.name}: {option.help}" in getattr(softdebias, command).__doc__


def test_every_public_argument_is_documented():
    for name in {name for name in softdebias.__all__ if "Error" not in name} - {"Sweep"}:
        public = getattr(softdebias, name)
        for argument in inspect.signature(public).parameters.keys() - {"options", "arguments"}:
            assert f"    {argument}: " in public.__doc__, (name, argument)


def test_sentences_are_text_whatever_they_look_like_and_whatever_the_encoding(corpus):
    lines = ['{"text": "café"}'] * 5 + corpus.read_text().splitlines()
    vectors = softdebias.train(lines, encoding="cp1252", **QUICK)
    assert {"café", "text"} < vectors.key_to_index.keys()


def test_an_error_in_the_callers_iterator_is_its_own():
    def sentences():
        yield "one sentence"
        raise FileNotFoundError("the caller's file")

    with pytest.raises(FileNotFoundError, match="the caller's file"):
        softdebias.train(sentences())


def test_a_refusal_carries_the_warning_that_explains_it():
    with pytest.raises(softdebias.InputError, match="definitional pairs") as refusal:
        softdebias.train(["他是一名医生而她是一名护士"] * 9, language="none")
    assert "without spaces" in refusal.value.__notes__[0]


def test_help_answers_without_importing_torch():
    command = [sys.executable, "-X", "importtime", "-m", "softdebias", "sweep", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "softdebias.cli" in imported
    assert not imported & {"torch", "numpy", "gensim"}


def test_the_gpu_benchmark_needs_only_torch_and_numpy():
    blocked = ["gensim", "msgspec", "numba", "psutil", "regex", "scipy", "threadpoolctl"]
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({blocked})); import gpu; print(gpu.DEFAULTS)"
    )
    benchmarks = Path(__file__).parents[2] / "benchmarks"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=benchmarks, text=True)
    assert all(getattr(Config(), key) == value for key, value in literal_eval(printed).items())


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ({}, "a rough one"),
        ({"decorrelation": 1}, "Prefer --conditional"),
        ({"lambda_": 100, "direction": "frozen", "hold_pairs": False}, "has left the penalised"),
    ],
)
def test_train_logs_the_same_warnings_with_and_without_a_folder(
    corpus, tmp_path, caplog, options, warning
):
    def logged(out):
        caplog.clear()
        softdebias.train(corpus, out, words=words, **QUICK, **options)
        return [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]

    words = tmp_path / "words.json"
    words.write_text(json.dumps({"definitional": [*PAIRS[:4], ("abbot2", "abbess2")]}))
    warnings = logged(None)
    assert warnings == logged(tmp_path / "out")
    for text in (warning, "Only 4 of the 5 definitional pairs"):
        assert text in " ".join(warnings)
