"""`evaluate`: scoring vectors from anywhere."""

from pathlib import Path

from softdebias.evaluation.evaluator import Evaluator
from softdebias.evaluation.geometry import needs_alignment
from softdebias.evaluation.space import Space
from softdebias.experiments.inputs import (
    VectorSource,
    direction_warnings,
    load_sembias,
    load_words,
    require_words,
    versions,
)
from softdebias.results import Assessment
from softdebias.vectors.embedding import Embedding


def assess(
    source: VectorSource,
    baseline_source: VectorSource | None = None,
    words_path: Path | None = None,
    sembias_path: Path | None = None,
) -> Assessment:
    wordset, questions = load_words(words_path), load_sembias(sembias_path)
    warnings: list[str] = []
    embeddings = [each.load_scorable(warnings) for each in (source, baseline_source) if each]
    named = source.name
    if baseline_source:
        named += f" and {baseline_source.name}"
        embeddings = _on_shared_words(*embeddings, warnings=warnings)
    words = require_words(wordset, embeddings[0].vocabulary, named, "Use more of the vectors")
    # Popped, so that a large file's raw vectors are freed as soon as they are normalised.
    space = Space(embeddings.pop(0).vectors, words)
    baseline = Space(embeddings.pop().vectors, words) if embeddings else None

    evaluator = Evaluator(words, questions)
    original = baseline or space
    before = evaluator.evaluate(original, labels=original if baseline else None)
    after = before
    if baseline:
        align = needs_alignment(baseline.units, space.units)
        after = evaluator.evaluate(space, baseline, align=align)
    warnings += direction_warnings((baseline_source or source).name, original)
    return Assessment(
        versions=versions(),
        source=source.name,
        baseline_source=baseline_source.name if baseline_source else None,
        vocabulary_size=len(words.vocabulary),
        classes=words.rank + 1,
        coverage=evaluator.coverage,
        vectors=after,
        baseline=before if baseline else None,
        warnings=warnings,
    )


def _on_shared_words(*both: Embedding, warnings: list[str]) -> list[Embedding]:
    """So that every score compares the same words."""
    vectors, baseline = both
    if vectors.vocabulary.words == baseline.vocabulary.words:
        return [vectors, baseline]
    here, there = vectors.vocabulary.shared_rows(baseline.vocabulary)
    if not len(here) == len(vectors.vocabulary) == len(baseline.vocabulary):
        warnings.append(
            f"Both are scored on the {len(here):,} words that they share, of "
            f"{len(vectors.vocabulary):,} and {len(baseline.vocabulary):,}."
        )
    shared = vectors.select(here)
    return [shared, Embedding(shared.vocabulary, baseline.vectors[there])]
