"""`analyze`: the geometric study of PCA removal, by Kresin, Dieffi and Caspi (2026)."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from softdebias.attribute.matching import require_words
from softdebias.attribute.wordset import WordSet
from softdebias.config import Config
from softdebias.config.loading import config_values
from softdebias.embedding.reading import VectorSource
from softdebias.errors import InputError, printable
from softdebias.experiment.chosen import chosen_wordset
from softdebias.geometry import Matrix, project_out
from softdebias.metrics.direct import direct_bias
from softdebias.metrics.evaluator import Evaluator
from softdebias.metrics.firmness import require_direction
from softdebias.metrics.geometry import displacements, geometry_scores
from softdebias.metrics.space import Space
from softdebias.metrics.table import QUICK_SCORERS
from softdebias.notices import collected_warnings
from softdebias.report.publishing import publish
from softdebias.report.tensorboard_logs import log_study
from softdebias.report.terminal import tell_coverage
from softdebias.results import AttributeNames, Removal, Score, StudiedEmbedding, Study, versions
from softdebias.store.folder import RunFolder
from softdebias.store.json_files import write_json


def analyze(sources: Sequence[VectorSource], out: Path, config: Config, max_k: int) -> Study:
    """Score each source with up to `max_k` bias components removed, and write the study to `out`.

    The components are removed both cumulatively and one at a time.
    """
    if not sources:
        raise InputError("VECTORS", "there is nothing to study. Give at least one.")
    (folder := RunFolder(out)).require_unused()
    with collected_warnings() as warnings:
        wordset = chosen_wordset(config)
        named = zip(sources, _short_names(sources), strict=True)
        embeddings = [_study_one(source, name, wordset, max_k) for source, name in named]
    settings = {"k": max_k, "words": wordset.name} | config_values(config, "analyze")
    if sources[0].limit:
        settings["limit"] = sources[0].limit
    study = Study(
        versions=versions(),
        config=settings,
        attribute=AttributeNames.of(wordset),
        embeddings=embeddings,
        warnings=warnings,
    )
    with folder.locked():
        folder.require_unused()
        with folder.all_at_once() as draft:  # so that a failure leaves the folder unused
            write_json(draft.study, study)
            log_study(draft.summary, study, publish(draft, study))
    return study


def _short_names(sources: Sequence[VectorSource]) -> list[str]:
    """Return the shortest ends of the paths that tell them apart."""
    paths = [Path(source.name).parts for source in sources]
    for length in range(1, max(map(len, paths)) + 1):
        names = ["/".join(parts[-length:]) for parts in paths]
        if len(set(names)) == len(names):
            return names
    return [f"{number}-{parts[-1]}" for number, parts in enumerate(paths, 1)]


def _study_one(source: VectorSource, name: str, wordset: WordSet, max_k: int) -> StudiedEmbedding:
    embedding = source.load_for_scoring(wordset.all_words)
    words = require_words(wordset, embedding.vocabulary, source.name)
    evaluator = Evaluator(words)
    original = Space(embedding.vectors, words)
    del embedding
    require_direction(name, original)
    tell_coverage(words.coverage)
    components = original.subspace.components
    dim = original.units.shape[1]

    def removal(k: int, removed: Matrix) -> Removal:
        projected = project_out(original.units, removed)
        space = Space(projected, words) if k else original
        scores = evaluator.evaluate(space, scorers=QUICK_SCORERS).scores
        scores |= geometry_scores(space, original)
        # The paper scores every removal against the original direction.
        scores["direct_bias"] = direct_bias(space, original.basis)
        scores["direct_bias_published"] = direct_bias(space, original.published_basis)
        if k:  # equation 9 takes the projected vectors as they are, without normalising again
            scores["displacement"] = Score(float(displacements(original.units, projected).mean()))
        return Removal(k, scores)

    ks = range(1, min(max_k, len(components), dim - 1) + 1)
    return StudiedEmbedding(
        name=printable(name),
        source=printable(source.name),
        sha256=hashlib.sha256(original.units.tobytes()).hexdigest(),
        vocabulary_size=len(words.vocabulary),
        dim=dim,
        coverage=evaluator.coverage,
        explained_variance=original.subspace.explained_variance.tolist(),
        cumulative=[removal(k, components[:k]) for k in (0, *ks)],
        single=[removal(k, components[k - 1 : k]) for k in ks],
    )
