"""The commands as functions. They do not print, exit or touch global random state."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from inspect import cleandoc
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec
from gensim.models import KeyedVectors

from softdebias.api import conversions
from softdebias.api.conversions import (
    CorpusLike,
    ModelLike,
    PathName,
    Reader,
    VectorsBySeed,
    VectorsLike,
    as_list,
    by_seed,
)
from softdebias.api.own_functions import name_of, taken_from
from softdebias.api.word2vec import OUR_NAMES
from softdebias.commands import analyze as analyzing
from softdebias.commands import compare as comparing
from softdebias.commands import convert as converting
from softdebias.commands import debias as debiasing
from softdebias.commands import evaluate as evaluating
from softdebias.commands import export as exporting
from softdebias.commands import inspect as inspecting
from softdebias.commands import sweep as sweeping
from softdebias.commands import train as training
from softdebias.config import Config
from softdebias.config.loading import load_config
from softdebias.config.options import options_of
from softdebias.corpus.tokens import Corpus
from softdebias.embedding.reading import VectorSource, read_vectors
from softdebias.errors import InputError
from softdebias.experiment.plans import Experiment
from softdebias.experiment.run import Request, run
from softdebias.io.settings import suggestion
from softdebias.methods.own import OwnFunctions, using
from softdebias.results import to_json
from softdebias.store.folder import RunFolder

Function = TypeVar("Function", bound=Callable[..., Any])

_ARGUMENTS = {
    "corpus": "a path, an iterable of pathlib.Path, or of sentences: strings, or lists of words",
    "out": "a new folder for the results, or a new path for vectors",
    "config": "a TOML file of options, which keywords override",
    "resume": "go on with the run in `out`",
    "progress": "show a progress bar",
    "vectors": "a vector file, a model's folder, hf:NAME, or gensim's KeyedVectors",
    "baseline": "the same before debiasing, for residual bias, displacement and stability",
    "variants": "the vectors to compare with the baseline, by name",
    "folder": "that of a finished sweep or comparison",
    "variant": "its name in the report; by default the winner",
    "seed": "which of its seeds; by default the first",
    "labels_from": "a baseline of another seed, to say how words leant",
    "require": "conditions such as 'direct_bias<0.01'; the result says which are met",
    "asked": "the words to show; with none, the most leaning ones",
    "count": "how many of those for each class",
    "method": "as `softdebias debias --help` lists them, or your own function",
    "k": "how many directions to remove, or to go up to; for inlp, how many rounds",
    "names": "for the hard methods, also remove the direction between the classes' first names",
    "keep_lengths": "give each word its old length back",
    "limit": "read only so many words",
    "allow_pickle": "open gensim's own files, which can run code",
    "drop_odd_keys": "drop rows whose keys repeat, are not text, or cannot be written",
}


def _with_own_functions(function: Function) -> Function:
    """Decorate a command so that functions passed among its options are usable during the call."""

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        with using(taken_from(options)):
            return function(*arguments, **options)

    return cast(Function, call)


def _documented(function: Function) -> Function:
    """Append the arguments to the docstring, with each option's help text from the config."""
    texts = {name: _ARGUMENTS[name] for name in function.__annotations__ if name in _ARGUMENTS}
    if "options" in function.__annotations__:
        options = options_of(function.__name__).values()
        texts |= {one.field.name: one.help for one in options}
    lines = "".join(f"\n    {name}: {text}" for name, text in texts.items())
    function.__doc__ = f"{cleandoc(function.__doc__ or '')}\n\nArgs:{lines}"
    return function


@dataclass(frozen=True)
class Sweep:
    """A finished sweep, with its folder and its results."""

    folder: Path
    results: dict[str, Any]  # the whole record, as JSON has it

    def vectors(self, variant: str, seed: int | None = None) -> KeyedVectors:
        """Load the vectors of a trained `variant`, such as "lambda-10".

        They are those of `seed`, or by default of the first seed.
        """
        trained = [run for run in self.results["variants"] if run.get("vectors")]
        for record in trained:
            if record["name"] == variant and seed in (None, record["seed"]):
                return _stored_vectors(self.folder / record["vectors"])
        known = ", ".join(f"{record['name']} (seed {record['seed']})" for record in trained)
        raise InputError(variant, f"there are no such vectors. This sweep has: {known}.")


@_documented
@_with_own_functions
def train(
    corpus: CorpusLike,
    out: PathName | None = None,
    *,
    config: PathName | None = None,
    resume: bool = False,
    progress: bool = False,
    **options: Any,
) -> KeyedVectors:
    """Train one embedding, and return its vectors.

    The preset is `thorough`, unless you name `lambda_`, a preset or a lever.

    Without `out`, only the returned vectors are kept.
    """
    corpora = list[Corpus]()
    request = _request("train", training.experiment, corpus, out or "", config, options)
    request = replace(request, resume=resume, progress=progress, on_corpus=corpora.append)
    if out:
        keyed = _stored_vectors(Path(out, run(request).variants[-1].vectors or ""))
    else:
        keyed = conversions.keyed_vectors(training.train_in_memory(request))
    return conversions.with_counts(keyed, corpora[0])


@_documented
@_with_own_functions
def sweep(
    corpus: CorpusLike,
    out: PathName,
    *,
    config: PathName | None = None,
    resume: bool = False,
    progress: bool = False,
    **options: Any,
) -> Sweep:
    """Train several lambdas, and compare them with post-hoc debiasing."""
    request = _request("sweep", sweeping.experiment, corpus, out, config, options)
    results = run(replace(request, resume=resume, progress=progress))
    return Sweep(Path(out), _as_json(results))


@_documented
def evaluate(
    vectors: ModelLike,
    *,
    baseline: ModelLike | None = None,
    require: str | Sequence[str] | None = (),
    progress: bool = True,
    limit: int | None = None,
    allow_pickle: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Score the vectors, and return every score as `softdebias evaluate --json` prints it.

    Any object with `encode(list of texts)`, such as a SentenceTransformer, can stand for vectors.
    It gets the scores of the task and the audits. Only its encoding has a progress bar.
    """
    config = load_config(flags=_known("evaluate", options))
    reader = Reader(config, limit, allow_pickle)
    before = None if baseline is None else reader.subject(baseline, "baseline", progress)
    source = reader.subject(vectors, "vectors", progress)
    conditions = as_list(require)
    return _as_json(evaluating.evaluate(source, before, config, conditions))


@_documented
def inspect(
    vectors: VectorsLike,
    asked: str | Sequence[str] = (),
    *,
    baseline: VectorsLike | None = None,
    count: int = 15,
    limit: int | None = None,
    allow_pickle: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Return how words lean towards the classes, as `softdebias inspect --json` prints it."""
    config = load_config(flags=_known("inspect", options))
    reader = Reader(config, limit, allow_pickle)
    before = None if baseline is None else reader.source(baseline, "baseline")
    source = reader.source(vectors, "vectors")
    words = as_list(asked)
    return _as_json(inspecting.inspect(source, words, before, config, count))


@_documented
def convert(
    vectors: VectorsLike,
    out: PathName,
    *,
    limit: int | None = None,
    allow_pickle: bool = False,
    drop_odd_keys: bool = False,
    **options: Any,
) -> None:
    """Write vectors in the format that `out`'s name says, or as a model folder."""
    config = load_config(flags=_known("convert", options))
    source = Reader(config, limit, allow_pickle).source(vectors, "vectors")
    converting.convert(source, Path(out), config, drop_odd_keys)


@_documented
@_with_own_functions
def compare(
    baseline: VectorsBySeed,
    variants: Mapping[str, ModelLike | Sequence[ModelLike]],
    out: PathName,
    *,
    labels_from: VectorsBySeed = (),
    progress: bool = True,
    limit: int | None = None,
    allow_pickle: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Compare any vectors with a baseline, and give the same report and verdict as a sweep.

    A list of vectors holds several seeds. With a task, a variant may be any object with
    `encode(list of texts)`, as in `evaluate`. Only its encoding has a progress bar.
    """
    config = load_config(flags=_known("compare", options))
    reader = Reader(config, limit, allow_pickle)
    if not isinstance(variants, Mapping):
        raise InputError("variants", 'this must give each a name, as in {"mine": vectors}.')
    named = {
        str(name): [reader.subject(*one, progress) for one in by_seed(seeds, f"variant-{name}")]
        for name, seeds in variants.items()
    }
    given = reader.sources(baseline, "baseline"), named, reader.sources(labels_from, "labels")
    return _as_json(comparing.compare(*given, Path(out), config))


@_documented
def debias(
    vectors: VectorsLike,
    method: str | Callable[..., Any],
    *,
    k: int | None = None,
    names: bool = False,
    keep_lengths: bool = True,
    out: PathName | None = None,
    limit: int | None = None,
    allow_pickle: bool = False,
    drop_odd_keys: bool = False,
    **options: Any,
) -> KeyedVectors:
    """Return a debiased copy of finished vectors.

    With `out`, the copy is also written, as `convert` does.
    """
    config = load_config(flags=_known("debias", options))
    source = Reader(config, limit, allow_pickle).source(
        conversions.with_text_keys(vectors), "vectors"
    )
    name = name_of(method) if callable(method) else method
    with using(OwnFunctions({name: method} if callable(method) else {})):
        debiased = debiasing.debias(
            source, name, k, config, names, keep_lengths, _path(out), drop_odd_keys
        )
    return conversions.with_the_keys_of(vectors, conversions.keyed_vectors(debiased))


@_documented
@_with_own_functions
def export(
    folder: PathName,
    out: PathName,
    *,
    variant: str | None = None,
    seed: int | None = None,
    allow_pickle: bool = False,
    drop_odd_keys: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Write a variant of a finished run, and return its card."""
    config = load_config(flags=_known("export", options))
    which = RunFolder(Path(folder)), variant, seed
    return _as_json(exporting.export(*which, Path(out), config, allow_pickle, drop_odd_keys)[0])


@_documented
def analyze(
    vectors: VectorsBySeed,
    out: PathName,
    *,
    k: int = 10,
    limit: int | None = None,
    allow_pickle: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Run the PCA study on one embedding or a list of them, and return the JSON that it stores."""
    if k < 1:
        raise InputError("k", f"must be 1 or more, not {k}.")
    config = load_config(flags=_known("analyze", options))
    sources = Reader(config, limit, allow_pickle).sources(vectors, "vectors")
    return _as_json(analyzing.analyze(sources, Path(out), config, k))


def _request(
    command: str,
    design: Callable[[Config], Experiment],
    corpus: CorpusLike,
    out: PathName,
    config: PathName | None,
    options: dict[str, Any],
) -> Request:
    inputs, implied = conversions.corpus_inputs(corpus)
    given = implied | _known(command, options)
    init = None
    if isinstance(given.get("init"), KeyedVectors):
        init = given["init"]
        given["init"] = "KeyedVectors"
    return Request(command, design, inputs, Path(out), _path(config), given, init=init)


def _known(command: str, options: dict[str, Any]) -> dict[str, Any]:
    """Return `options` without their names' trailing underscores, and refuse unknown ones."""
    given = {key.removesuffix("_"): v for key, v in options.items()}
    known = options_of(command)
    if unknown := next((key for key in given if key not in known), None):
        ours = OUR_NAMES.get(unknown)
        hint = f"Here it is `{ours}`." if ours in known else suggestion(unknown, known)
        raise InputError(unknown, f"{command} has no such option. {hint}")
    return given


def _path(name: PathName | None) -> Path | None:
    if not isinstance(name, str | PathLike | None):
        raise InputError(repr(name)[:60], "this must be the path of a file. Save it in one.")
    return None if name is None else Path(name)


def _as_json(record: object) -> dict[str, Any]:
    values: dict[str, Any] = msgspec.json.decode(to_json(record))
    return values


def _stored_vectors(path: Path) -> KeyedVectors:
    return conversions.keyed_vectors(
        VectorSource(str(path)).load() if path.is_dir() else read_vectors(path)
    )
