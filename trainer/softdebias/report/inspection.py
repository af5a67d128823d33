"""Format the text that `inspect` prints."""

from softdebias.report.terminal import wrap
from softdebias.results import Inspection, Leaning


def format_inspection(inspection: Inspection) -> str:
    """Return each word's leaning, rank and neighbours as text, then the words not found."""
    lines = [
        wrap(
            f"{inspection.source}: how words lean in {inspection.attribute.name}. A rank counts "
            f"from the most leaning of all {inspection.vocabulary_size:,} words."
        )
    ]
    if inspection.seems_debiased:
        lines.append(
            wrap(
                "These vectors seem to be debiased: neutral words hardly lean, so their sides and "
                "ranks are mostly noise. Their neighbours can still show bias."
            )
        )
    for word in inspection.words:
        name = word.word + (" (exempt)" if word.exempt else "")
        if word.baseline:
            lines += [wrap(name), wrap(f"  before: {_text(word.baseline)}")]
        lines.append(wrap(f"{'  after: ' if word.baseline else f'{name}:'} {_text(word.vectors)}"))
    for missing, close in inspection.missing.items():
        guess = f" Did you mean: {', '.join(close)}?" if close else ""
        lines.append(wrap(f"{missing} is not in the vocabulary.{guess}"))
    return "\n".join(lines)


def _text(leaning: Leaning) -> str:
    how = f"{leaning.leans} {abs(leaning.bias):.3f}, rank {leaning.rank or 0:,}"
    return f"{how if leaning.leans else 'no leaning'}; near {', '.join(leaning.neighbours)}"
