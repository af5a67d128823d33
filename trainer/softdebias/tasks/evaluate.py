"""`evaluate`: scoring vectors from anywhere."""

from softdebias.config import Config
from softdebias.errors import printable
from softdebias.evaluation.evaluator import Evaluator
from softdebias.evaluation.firmness import warn_of_a_weak_direction
from softdebias.evaluation.geometry import needs_alignment
from softdebias.evaluation.space import Space
from softdebias.evaluation.user_tests import read_user_tests
from softdebias.notices import collected_warnings, warn
from softdebias.results import Assessment, Attribute, versions
from softdebias.vectors.embedding import Embedding
from softdebias.vectors.reading import VectorSource
from softdebias.wordsets.loading import chosen_wordset
from softdebias.wordsets.matching import require_words


def evaluate(source: VectorSource, before: VectorSource | None, config: Config) -> Assessment:
    with collected_warnings() as warnings:
        wordset = chosen_wordset(config)
        tests = read_user_tests(config)
        embeddings, named = [source.load_nonzero()], source.name
        if before:
            named += f" and {before.name}"
            embeddings = _on_shared_words(embeddings.pop(), before.load_nonzero())
        words = require_words(wordset, embeddings[0].vocabulary, named)
        # Popped, so that a large file's raw vectors are freed as soon as they are normalised.
        space = Space(embeddings.pop(0).vectors, words)
        baseline = Space(embeddings.pop().vectors, words) if embeddings else None
        warn_of_a_weak_direction((before or source).name, baseline or space)
    evaluator = Evaluator(words, tests)
    align = baseline is not None and needs_alignment(baseline.units, space.units)
    return Assessment(
        versions=versions(),
        source=printable(source.name),
        baseline_source=printable(before.name) if before else None,
        vocabulary_size=len(words.vocabulary),
        classes=words.rank + 1,
        attribute=Attribute.of(wordset),
        coverage=evaluator.coverage,
        vectors=evaluator.evaluate(space, baseline, align=align),
        baseline=evaluator.evaluate(baseline, labels=baseline) if baseline else None,
        warnings=warnings,
    )


def _on_shared_words(vectors: Embedding, baseline: Embedding) -> list[Embedding]:
    """So that every score compares the same words."""
    if vectors.vocabulary.words == baseline.vocabulary.words:
        return [vectors, baseline]
    here, there = vectors.vocabulary.shared_rows(baseline.vocabulary)
    if not len(here) == len(vectors.vocabulary) == len(baseline.vocabulary):
        warn(
            f"Both are scored on the {len(here):,} words that they share, of "
            f"{len(vectors.vocabulary):,} and {len(baseline.vocabulary):,}."
        )
    if vectors.vocabulary.is_alphabetical:  # the baseline may know the frequencies
        here, there = here[there.argsort()], there[there.argsort()]
    shared = vectors.select(here)
    return [shared, Embedding(shared.vocabulary, baseline.vectors[there])]
