"""Making a card, and putting it beside its vectors."""

import shlex
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from softdebias.embedding.credit import card_of, make_room_for_a_card, record_of, weights_in
from softdebias.embedding.embedding import Embedding
from softdebias.errors import InputError, printable
from softdebias.experiment.cards.check import check_command
from softdebias.experiment.cards.facts import CardFacts, short_name
from softdebias.io.reading import file_sha256
from softdebias.io.writing import exists_already, write_bytes
from softdebias.methods.posthoc.table import erases_the_attribute
from softdebias.metrics.firmness import FIRM_DIRECTION, unreliable
from softdebias.metrics.neighbours import EXEMPT_STABILITIES, OF_THE_LAST_STEP
from softdebias.metrics.table import BIAS, QUALITY, TASK, is_a_change, metrics_of
from softdebias.report.card import card_page
from softdebias.report.describing import kind_of, task_opening
from softdebias.results import (
    AttributeNames,
    Card,
    Scores,
    versions,
)
from softdebias.store.json_files import read_json, write_json


def write_card(path: Path, embedding: Embedding, facts: CardFacts) -> Card:
    """Write and return the card of the vectors or the model that were just written to `path`.

    If someone has edited a card of these very vectors, that card is kept.
    """
    weights = weights_in(path)
    variant = facts.variant
    after = _main(variant.scores)
    source = facts.source
    seed = f", seed {variant.seed}" if facts.corpus else ""
    card = Card(
        versions=versions(),
        name=printable(path.name),
        weights=printable(weights.name),
        sha256=file_sha256(weights),
        vocabulary_size=len(embedding.vocabulary),
        dim=embedding.vectors.shape[1],
        is_model=path.is_dir(),
        attribute=AttributeNames(facts.attribute.name, facts.attribute.classes),
        method=f"The method is {variant.name}{seed}. {kind_of(variant)}",
        command=printable(shlex.join(["softdebias", *facts.command])),
        source=source and replace(source, name=short_name(source.name), location=None),
        corpus=facts.corpus,
        task=task_opening(facts.config) if "task" in facts.config else None,
        before_name=facts.before_name,
        before={key: score for key, score in _main(facts.before).items() if key in after},
        after=after,
        limits=_limits(facts),
        check=check_command(path, facts),
    )
    if card_of(path).exists() and not _is_ours(path):
        if (stored := _stored_card(path)) and stored.sha256 == card.sha256:
            return stored  # a resumed run, in whose card someone has written
        make_room_for_a_card(path)
    write_json(record_of(path), card)
    write_bytes(card_of(path), card_page(card).encode())
    return card


def require_room_for_a_card(path: Path) -> None:
    """Refuse `path` if its card would overwrite a file that is not a generated card.

    The card of vectors that were deleted may be replaced, unless someone has edited it.
    """
    if not _is_ours(path):
        for taken in filter(Path.exists, (card_of(path), record_of(path))):
            if taken == card_of(path) or not _stored_card(path):
                raise exists_already(taken)


def _stored_card(path: Path) -> Card | None:
    with suppress(InputError, OSError):
        return read_json(record_of(path), Card)
    return None


def _is_ours(path: Path) -> bool:
    card = _stored_card(path)
    page = card_of(path)
    return bool(card and page.is_file() and page.read_bytes() == card_page(card).encode())


def _main(scores: Scores) -> Scores:
    keys = [metric.key for group in (TASK, BIAS, QUALITY) for metric in metrics_of(scores, group)]
    keys += [key for key in (*EXEMPT_STABILITIES, *OF_THE_LAST_STEP) if key in scores]
    return {
        key: replace(scores[key], jackknife=())
        for key in keys
        if scores[key].value is not None and not is_a_change(key)
    }


def _limits(facts: CardFacts) -> list[str]:
    name = facts.attribute.name
    limits = [
        f"The bias scores are of {name} alone, and go only as far as the word set's lists do."
    ]
    if erases_the_attribute(facts.variant):
        limits.append(f"The method erases {name} even from words that should keep it.")
    firmness = facts.variant.value("direction_firmness")
    if firmness is not None and firmness < FIRM_DIRECTION:
        limits.append(f"The {name} direction {unreliable(firmness)}")
    if "task" in facts.config:
        limits.append(
            "The task's scores hold for its texts. Test again on those of your own system."
        )
    else:
        limits.append("No task was tested. Less bias in the vectors need not make a system fairer.")
    refit = "Whatever was fitted on other vectors, such as an index, must be fitted again."
    return [*limits, *facts.limits, refit]
