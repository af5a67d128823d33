import random
import subprocess
import sys
from ast import literal_eval
from pathlib import Path

import numpy as np
import pytest
import torch
from gensim.models import KeyedVectors

import softdebias
from softdebias.api.options import SweepOptions, TrainOptions
from softdebias.cli.arguments import build_parser
from softdebias.config import Config
from softdebias.config.loading import COMMAND_KEYS
from synthetic import planted_embedding, words_of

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
    twin = swept.vectors("lambda-0")
    untouched = twin.vectors.copy()
    for method in ("inlp", "double-hard", "hard"):
        debiased = softdebias.debias(twin, method)
    report = softdebias.evaluate(debiased, baseline=twin)
    study = softdebias.analyze([twin, debiased], tmp_path / "study", k=1)
    embedding = softdebias.to_torch(twin)

    assert capfd.readouterr() == ("", "")
    assert global_state() == before
    assert np.array_equal(twin.vectors, untouched)
    in_sweep = swept.results["variants"][-1]["scores"]["displacement"]["value"]
    assert report["vectors"]["scores"]["displacement"]["value"] == pytest.approx(in_sweep)
    assert [studied["name"] for studied in study["embeddings"]] == ["vectors-1", "vectors-2"]
    assert np.array_equal(embedding(torch.tensor(twin.key_to_index["she"])), twin["she"])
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
        optimizer = torch.optim.SGD([table], lr=4)
        for _ in range(30):
            optimizer.zero_grad()
            ((table - target).square().sum(dim=1).mean() + weight * penalty(table)).backward()
            optimizer.step()
        left.append(float(table.detach()[neutral, 0].abs().mean()))
        assert torch.equal(table[~neutral], target[~neutral])
    assert left[1] < left[0] / 5


def test_every_option_is_a_typed_keyword_and_a_flag(capsys):
    for command, typed in (("train", TrainOptions), ("sweep", SweepOptions)):
        keys = set(COMMAND_KEYS[command])
        assert {key.removesuffix("_") for key in typed.__annotations__} == keys - {"exchange_every"}
        with pytest.raises(SystemExit):
            build_parser().parse_args([command, "--help"])
        text = capsys.readouterr().out
        assert all(f"--{key.replace('_', '-')}" in text for key in keys)
    assert all(callable(getattr(softdebias, name)) for name in softdebias.__all__)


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
