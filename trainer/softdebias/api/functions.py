"""The commands as functions. They do not print, exit or touch global random state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Unpack

import msgspec
from gensim.models import KeyedVectors

from softdebias.api.conversions import (
    CorpusLike,
    VectorsLike,
    corpus_inputs,
    keyed_vectors,
    vector_source,
)
from softdebias.api.options import PathName, SweepOptions, TrainOptions
from softdebias.config.loading import COMMAND_KEYS
from softdebias.errors import InputError
from softdebias.experiments import assess, study
from softdebias.experiments.debias import debias as debias_source
from softdebias.experiments.folder import RunFolder
from softdebias.experiments.inputs import log
from softdebias.experiments.run import Request, run
from softdebias.files.scratch import scratch_folder
from softdebias.files.settings import suggestion
from softdebias.results import Results, to_json
from softdebias.vectors.reading import read_vectors


@dataclass(frozen=True)
class Sweep:
    folder: Path
    results: dict[str, Any]  # as in results.json

    def vectors(self, variant: str, seed: int | None = None) -> KeyedVectors:
        """A trained variant, such as "lambda-10". The default seed is the first."""
        trained = [run for run in self.results["variants"] if run.get("vectors")]
        for record in trained:
            if record["name"] == variant and seed in (None, record["seed"]):
                return keyed_vectors(read_vectors(self.folder / record["vectors"]))
        known = ", ".join(f"{record['name']} (seed {record['seed']})" for record in trained)
        raise InputError(variant, f"there are no such vectors. This sweep has: {known}.")


def train(
    corpus: CorpusLike,
    out: PathName | None = None,
    *,
    config: PathName | None = None,
    resume: bool = False,
    progress: bool = False,
    **options: Unpack[TrainOptions],
) -> KeyedVectors:
    """Train one embedding. Without `out`, only the returned vectors are kept."""
    with scratch_folder() as scratch:
        folder = Path(out or scratch)
        _run("train", corpus, folder, config, options, resume, progress)
        return keyed_vectors(read_vectors(RunFolder(folder).vectors))


def sweep(
    corpus: CorpusLike,
    out: PathName,
    *,
    config: PathName | None = None,
    resume: bool = False,
    progress: bool = False,
    **options: Unpack[SweepOptions],
) -> Sweep:
    """Train several lambdas, and compare them with post-hoc debiasing."""
    results = _run("sweep", corpus, Path(out), config, options, resume, progress)
    return Sweep(Path(out), _as_json(results))


def evaluate(
    vectors: VectorsLike,
    *,
    baseline: VectorsLike | None = None,
    words: PathName | None = None,
    sembias: PathName | None = None,
    limit: int | None = None,
    allow_pickle: bool = False,
) -> dict[str, Any]:
    """Every score, as `softdebias evaluate --json` prints it."""
    source = vector_source(vectors, "vectors", limit, allow_pickle)
    before = None if baseline is None else vector_source(baseline, "baseline", limit, allow_pickle)
    return _as_json(assess.assess(source, before, _path(words), _path(sembias)))


def debias(
    vectors: VectorsLike,
    method: Literal["pca", "hard", "leace", "inlp", "double-hard"],
    *,
    k: int | None = None,
    names: bool = False,
    words: PathName | None = None,
    limit: int | None = None,
    allow_pickle: bool = False,
) -> KeyedVectors:
    """A debiased copy of finished vectors."""
    source = vector_source(vectors, "vectors", limit, allow_pickle)
    return keyed_vectors(debias_source(source, method, k, _path(words), names))


def analyze(
    vectors: VectorsLike | Sequence[VectorsLike],
    out: PathName,
    *,
    k: int = 10,
    words: PathName | None = None,
    limit: int | None = None,
    allow_pickle: bool = False,
) -> dict[str, Any]:
    """The PCA study of one or several embeddings, as in study.json."""
    if k < 1:
        raise InputError("k", f"must be 1 or more, not {k}.")
    several = [vectors] if isinstance(vectors, str | PathLike | KeyedVectors) else vectors
    sources = [
        vector_source(each, f"vectors-{number}", limit, allow_pickle)
        for number, each in enumerate(several, 1)
    ]
    return _as_json(study.analyze(sources, Path(out), _path(words), k))


def _run(
    command: str,
    corpus: CorpusLike,
    out: Path,
    config: PathName | None,
    options: Mapping[str, object],
    resume: bool,
    progress: bool,
) -> Results:
    given = {key.removesuffix("_"): value for key, value in options.items()}
    for key in given.keys() - set(COMMAND_KEYS[command]):
        raise InputError(
            key, f"{command} has no such option. {suggestion(key, COMMAND_KEYS[command])}"
        )
    with scratch_folder() as scratch:
        inputs, implied = corpus_inputs(corpus, scratch)
        results = run(
            Request(command, inputs, out, _path(config), implied | given, resume, progress)
        )
    for warning in results.warnings:
        log.warning(warning)
    return results


def _path(name: PathName | None) -> Path | None:
    if not isinstance(name, str | PathLike | None):
        raise InputError(repr(name)[:60], "this must be the path of a file. Save it in one.")
    return None if name is None else Path(name)


def _as_json(record: object) -> dict[str, Any]:
    values: dict[str, Any] = msgspec.json.decode(to_json(record))
    return values
