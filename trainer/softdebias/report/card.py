"""Write a card's page, in the Hugging Face Hub's format for a model card."""

from typing import Any

from softdebias.metrics.table import metric_of
from softdebias.report.escaping import commonmark_text as text
from softdebias.report.tables import direct_bias_note, legend, score_cell
from softdebias.results import Card

_OF_THE_CHECK = (
    "This exits with 3 if a score has got worse. Give each file its path on your machine."
)
_OF_A_MODEL: dict[str, Any] = {"library_name": "model2vec", "pipeline_tag": "feature-extraction"}


def card_page(card: Card) -> str:
    """Return the card as Markdown with a YAML header."""
    from huggingface_hub import ModelCardData  # it takes a while to import

    terms = card.source.terms if card.source else {}
    kind = _OF_A_MODEL if card.is_model else {}
    head = ModelCardData(**terms | kind, tags=["static-embeddings", "softdebias"]).to_yaml()
    classes = ", ".join(card.attribute.classes)
    opening = (
        f"{card.vocabulary_size:,} word vectors of {card.dim} dimensions, made with softdebias "
        f"{card.versions.get('softdebias', '')}. The bias in question is that of "
        f"{card.attribute.name} ({classes})."
    )
    parts = [
        f"---\n{head}\n---",
        f"# {text(card.name)}",
        text(opening),
        "## How they were made",
        text(card.method),
        f"    {card.command}",
        _files(card),
        "## Scores",
        *([text(card.task)] if card.task else []),
        *_scores(card),
        "## Limits",
        "\n".join(f"- {text(limit)}" for limit in card.limits),
    ]
    if card.check:
        parts += ["## To check them again", _OF_THE_CHECK]
        parts.append(f"    {card.check}")
    if card.source:
        parts += ["## Licence and credit", text(_credit(card))]
    return "\n\n".join(parts) + "\n"


def _files(card: Card) -> str:
    rows = [("These weights", card.weights, card.sha256)]
    if source := card.source:
        rows.append(("Their source", source.name, source.sha256 or "not recorded"))
    if corpus := card.corpus:
        rows.append(
            (
                "The corpus",
                f"{corpus.tokens:,} tokens, as read from {', '.join(corpus.names)}",
                corpus.sha256,
            )
        )
    return _table(["What", "Content", "SHA-256"], [list(row) for row in rows])


def _scores(card: Card) -> list[str]:
    columns = {"After": card.after}
    if card.before_name:
        columns = {f"Before ({card.before_name})": card.before} | columns
    rows = []
    for metric in map(metric_of, card.after):
        found = (scores.get(metric.key) for scores in columns.values())
        cells = (score_cell(one, metric.key).text if one else "not measured" for one in found)
        note = card.after[metric.key].note
        rows.append([metric.title + (f" ({note})" if note else ""), metric.better or "", *cells])
    notes = legend([score for scores in columns.values() for score in scores.values()])
    notes += direct_bias_note(columns.values())
    return [_table(["Score", "Better", *columns], rows), *map(text, notes)]


def _credit(card: Card) -> str:
    assert card.source
    terms = card.source.terms
    licence = [str(value) for key, value in terms.items() if key.startswith("license")]
    licence += [f"see its file {name}" for name in card.source.licence_files]
    said = f"Its licence: {', '.join(licence)}." if licence else "It came with no stated licence."
    return f"These vectors derive from {card.source.name}, whose terms still apply. {said}"


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(map(text, cells))} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])
