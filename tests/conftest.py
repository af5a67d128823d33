import gc
import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

import unpainted  # noqa: F401
from softdebias.cli import main
from softdebias.cli.arguments import build_parser
from softdebias.corpus import cache
from softdebias.corpus.upkeep import tidy
from softdebias.embedding.writing import write_vectors
from softdebias.experiment import recording
from softdebias.metrics import association, residual
from softdebias.report import publishing, tensorboard_logs
from softdebias.report.style import rendered
from softdebias.results import undefined
from softdebias.skipgram.kernel import step as kernel
from softdebias.skipgram.loop import MIN_STRIDES
from synthetic import QUICK, planted_corpus, planted_embedding

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")
# The tests run side by side, so one that needs several threads asks for them.
os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")
PARSER = build_parser()


def pytest_collection_finish():
    gc.freeze()  # the collector need not walk the imported libraries again and again
    gc.set_threshold(50_000)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """It grows to hundreds of fresh entries, so only a test's own cache is tidied."""
    shared = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOFTDEBIAS_CACHE", str(shared))
        patch.setattr(cache, "tidy", lambda folder, owner: folder == shared or tidy(folder, owner))
        yield


@pytest.fixture(scope="session", autouse=True)
def no_wait_for_the_disk():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", os.fstat)  # which also refuses a closed file
        yield


@pytest.fixture
def few_strides(monkeypatch, request):
    """Most of a small training's time is spent between its strides, and at its checkpoints."""
    if "sweep" not in request.fixturenames:  # whose bytes a test may expect
        monkeypatch.setattr("softdebias.skipgram.loop.MIN_STRIDES", 24)
    monkeypatch.setattr("softdebias.experiment.stages.CHECKPOINTS", 4)


@pytest.fixture
def usual_strides(few_strides, monkeypatch):
    monkeypatch.setattr("softdebias.skipgram.loop.MIN_STRIDES", MIN_STRIDES)


@pytest.fixture
def kernel_parts(monkeypatch):
    """Fills with the numbers of threads that the kernel has run on."""
    seen = set()
    descend = kernel._descend
    monkeypatch.setattr(kernel, "_CORES", 2)
    monkeypatch.setattr(kernel, "_descend", lambda *given: seen.add(given[5]) or descend(*given))
    return seen


@pytest.fixture
def two_cores(monkeypatch):
    """`Word2Vec` starts no more threads than there are cores, and the tests pretend to have one."""
    monkeypatch.setattr("softdebias.api.word2vec.available_cores", lambda: 2)


@pytest.fixture
def no_views(monkeypatch):
    """For tests that read no figure and nothing of TensorBoard."""
    monkeypatch.setattr(publishing, "run_figures", lambda *_: {})
    monkeypatch.setattr(recording, "log_results", lambda *_: None)
    monkeypatch.setattr(recording.SummaryLog, "add_projection", lambda *_: None)


@pytest.fixture
def no_probes(monkeypatch):
    """For tests that read neither RNSB nor residual bias, which fit a dozen classifiers."""
    skipped = undefined("this test does not read it")
    monkeypatch.setattr(residual, "_run_tests", lambda *_: dict.fromkeys(residual.TESTS, skipped))
    monkeypatch.setattr(association, "rnsb", lambda *_: skipped)


@pytest.fixture
def painted_figures(monkeypatch):
    monkeypatch.setattr(publishing, "rendered", rendered)
    monkeypatch.setattr(tensorboard_logs, "rendered", rendered)


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("SOFTDEBIAS_REFERENCE_DATA")
    if not folder:
        pytest.skip("SOFTDEBIAS_REFERENCE_DATA does not name a folder of real vectors and lists")
    return Path(folder)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "planted.txt"
    path.write_text(planted_corpus())
    return path


@pytest.fixture(scope="session")
def vectors_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("vectors") / "planted.bin"
    write_vectors(path, planted_embedding())
    return path


@pytest.fixture(scope="session")
def sweep(corpus, tmp_path_factory):
    """A finished sweep over two seeds, which no test changes."""
    out = tmp_path_factory.mktemp("sweep")
    flags = ["--lambdas", "0.01,10", "--seeds", "2", "--pca-ks", "1,3", "--threads", "2"]
    assert main(["sweep", str(corpus), "--out", str(out), *QUICK, *flags]) == 0
    results = json.loads((out / "results.json").read_text())
    variants = {(run["name"], run["seed"]): run for run in results["variants"]}

    def score(name, key, seed=0):
        return variants[name, seed]["scores"][key]["value"]

    return SimpleNamespace(out=out, flags=flags, results=results, variants=variants, score=score)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs a command, checks its exit code, and gives its output with the spaces evened out."""
    monkeypatch.setattr("softdebias.cli.build_parser", lambda: PARSER)

    def run(*arguments, code=0):
        assert main([str(argument) for argument in arguments]) == code, capsys.readouterr().err
        raw = capsys.readouterr()
        return SimpleNamespace(
            raw=raw.out, out=" ".join(raw.out.split()), err=" ".join(raw.err.split())
        )

    return run
