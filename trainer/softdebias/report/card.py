"""Write a card's page, in the Hugging Face Hub's format for a model card."""

from collections.abc import Iterable
from typing import Any

import regex

from softdebias.metrics.audit import audit_key
from softdebias.metrics.table import metric_of
from softdebias.report.escaping import commonmark_text as text
from softdebias.report.tables import direct_bias_note, legend, score_cell
from softdebias.results import AttributeNames, Card, EarlierStep, Score, Scores
from softdebias.verdict.audits import audit_of, is_flagged
from softdebias.verdict.standings import RISK

_OF_THE_CHECK = (
    "This exits with 3 if a score has got worse. Give each file its path on your machine."
)
_OF_AN_AUDIT = (
    "An audit puts a cue of each class, such as a name, in front of every text, and each query "
    "selects the top tenth. The impact ratio is the lowest class's selection rate divided by the "
    "highest, so 1 is even. Its value by chance is for cues dealt to the classes at random. An "
    "audit is a test on constructed texts, and not a legal finding."
)
_AUDIT_SCORES = {
    "impact_ratio": "Impact ratio",
    "ratio_by_chance": "By chance",
    "p_value": "p",
    "unread_cues": "Unread cues",
}
# A warning may start with a name of the user's, which must not open a list.
_LIST_MARK = regex.compile(r"^[-+]|(?<=^\d+)[.)]")


def card_page(card: Card) -> str:
    """Return the card as Markdown with a YAML header."""
    from huggingface_hub import ModelCardData  # it takes a while to import

    terms = card.source.terms if card.source else {}
    kind: dict[str, Any] = {"library_name": card.library, "pipeline_tag": "feature-extraction"}
    kind = kind if card.is_model else {}
    head = ModelCardData(**terms | kind, tags=["static-embeddings", "softdebias"]).to_yaml()
    opening = (
        f"{card.vocabulary_size:,} word vectors of {card.dim} dimensions, made with softdebias "
        f"{card.versions.get('softdebias', '')}. {_subject(card)}"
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
        *_audits(card),
    ]
    if card.earlier:
        parts.append("## Earlier steps")
        parts += [part for step in card.earlier for part in _earlier_step(step, card)]
    parts += ["## Limits", _items(card.limits)]
    if card.warnings:
        parts += ["## Warnings of the run", _items(card.warnings)]
    if card.check or card.about_the_check:
        parts.append("## To check them again")
    if card.check:
        parts += [_OF_THE_CHECK, f"    {card.check}"]
    if card.about_the_check:
        parts.append(text(card.about_the_check))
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


def _subject(card: Card) -> str:
    """Say which attributes were debiased, in this step and in earlier ones."""
    earlier = [one for step in card.earlier for one in step.debiased]
    debiased = [card.attribute] if card.debiased is None else card.debiased
    if card.debiased is None:
        sentences = [f"The bias in question is that of {_named(debiased)}."]
    elif debiased:
        sentences = [f"They were debiased for {_named(debiased)}."]
    else:
        sentences = ["This step debiased nothing."]
    if earlier:
        sentences.append(f"Their source had already been debiased for {_named(earlier)}.")
    names = {one.name.casefold() for one in (*debiased, *earlier)}
    if debiased and card.attribute.name.casefold() not in names:
        sentences.append(f"They were not debiased for {card.attribute.name}.")
    return " ".join(sentences)


def _named(attributes: Iterable[AttributeNames]) -> str:
    return " and ".join(
        dict.fromkeys(f"{one.name} ({', '.join(one.classes)})" for one in attributes)
    )


def _columns(card: Card) -> dict[str, Scores]:
    before = {f"Before ({card.before_name})": card.before} if card.before_name else {}
    return before | {"After": card.after}


def _scores(card: Card) -> list[str]:
    keys = [key for key in card.after if not audit_of(key)]
    return _score_table(keys, _columns(card), card.attribute_of)


def _score_table(
    keys: list[str], columns: dict[str, Scores], attribute_of: dict[str, str]
) -> list[str]:
    """Return a table of these scores with its notes. The last column has all of them."""
    *_, after = columns.values()
    rows = []
    for metric in map(metric_of, keys):
        cells = (_cell(scores, metric.key) for scores in columns.values())
        note = after[metric.key].note
        title = metric.title + (f" ({note})" if note else "")
        attribute = [attribute_of.get(metric.key, "")] if attribute_of else []
        rows.append([title, *attribute, metric.better or "", *cells])
    notes = legend([score for scores in columns.values() for score in scores.values()])
    notes += direct_bias_note(columns.values())
    header = ["Score", *["Attribute"] * bool(attribute_of), "Better", *columns]
    return [_table(header, rows), *map(text, notes)]


def _cell(scores: Scores, key: str) -> str:
    if not (score := scores.get(key)):
        return "not measured"
    if audit_of(key) and key.endswith("/unread_cues"):
        return f"{score.value or 0:,.0f} {score.note or ''}".strip()
    return score_cell(score, key).text


def _audits(card: Card) -> list[str]:
    attributes = list(dict.fromkeys(filter(None, map(audit_of, card.after))))
    if not attributes:
        return []
    rows = [
        [attribute, title, *(_cell(scores, audit_key(attribute, name)) for name in _AUDIT_SCORES)]
        for attribute in attributes
        for title, scores in _columns(card).items()
    ]
    table = _table(["Attribute", "Vectors", *_AUDIT_SCORES.values()], rows)
    findings = _items(_finding(card, attribute) for attribute in attributes)
    return ["## Audits", text(_OF_AN_AUDIT), table, findings]


def _finding(card: Card, attribute: str) -> str:
    """Say in words whether an audit's classes differ by more than chance."""
    differed = is_flagged(card.before, attribute)
    if is_flagged(card.after, attribute):
        found = f"{'still ' * differed}differ by more than chance (p is under {RISK})"
    else:
        found = f"{'no longer' if differed else 'do not'} differ by more than chance"
        found += f" (p is {RISK} or more), which does not prove them even"
    sentence = f"The classes of {attribute} {found}."
    if card.after.get(audit_key(attribute, "unread_cues"), Score(None)).value:
        sentence += " The vectors cannot read some cues, and are even on those only by ignorance."
    return sentence


def _earlier_step(step: EarlierStep, card: Card) -> list[str]:
    origin = f" It started from {step.source_name}." if step.source_name else ""
    parts = [text(f"A step for {_named(step.debiased)}. {step.method}{origin}")]
    if step.after:
        columns = {"Before that step": step.before, "These vectors": step.after}
        parts += _score_table(list(step.after), columns, step.attribute_of)
    if not step.check:
        parts.append(
            "No check covers that step. No score that could be taken again shows its effect in "
            "these vectors, or a file that it was scored with was missing."
        )
    elif not card.check:
        parts += ["This command checks that step alone.", f"    {step.check}"]
    return parts


def _items(sentences: Iterable[str]) -> str:
    lines = (_LIST_MARK.sub(r"\\\g<0>", text(one.strip()), count=1) for one in sentences)
    return "\n".join(f"- {line}" for line in lines)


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
