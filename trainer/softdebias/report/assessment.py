"""Format the text that `evaluate` prints."""

from collections.abc import Iterable

from softdebias.errors import printable
from softdebias.metrics.audit import AUDITS
from softdebias.metrics.table import GEOMETRY, RESIDUAL, metric_of, metrics_of
from softdebias.report.audit_tables import query_table
from softdebias.report.score_tables import asked_coverage
from softdebias.report.tables import direct_bias_note, legend, score_cell, with_control, with_sign
from softdebias.report.terminal import format_coverage, format_table, format_thin_lists, wrap
from softdebias.results import Assessment, Evaluation, Requirement, Score
from softdebias.verdict.audits import NO_LEGAL_FINDING, audited, finding
from softdebias.verdict.task_kinds import KINDS

WORDS_SHOWN = 6
_TITLE_WIDTH = 40
_WITH_THEIR_TEST = (
    "weat/",
    "weat_mean/",
    "rnsb/",
    "control/",
    AUDITS,
    *(kind.of_each for kind in KINDS),
)


def format_assessment(assessment: Assessment, verbose: bool = False) -> str:
    """Return the scores as text, beside those of the baseline if there is one.

    `verbose` shows the coverage of every word list, and not only of those with few words found.
    """
    scores = assessment.vectors.scores
    columns = {"vectors": assessment.vectors}
    if assessment.baseline:
        columns = {"baseline": assessment.baseline} | columns
    shown: list[Score] = []

    def line(title: str, keys: list[str]) -> str:
        found = [
            (key, column.scores.get(key, Score(None)))
            for column in columns.values()
            for key in keys
        ]
        shown.extend(score for _, score in found)
        return _line(title, (_text(key, score) for key, score in found))

    single = [_line("", columns)]
    for metric in map(metric_of, scores):
        score = scores[metric.key]
        if metric.group == GEOMETRY and assessment.baseline:
            shown.append(score)
            single.append(_line(metric.title, ["", score_cell(score).text]))
            if score.value is not None and score.note:
                single.append(wrap(f"  ({score.note})"))
        elif metric.group == GEOMETRY and score.value is None:
            continue
        elif not (metric.group == RESIDUAL or metric.key.startswith(_WITH_THEIR_TEST)):
            single.append(line(with_sign(metric, assessment.attribute).title, [metric.key]))
    heading = f"{assessment.source}: {assessment.vocabulary_size:,} words"
    coverage = (format_coverage if verbose else format_thin_lists)(assessment.coverage)
    sections = [[heading, coverage] if coverage else [heading], single]

    both = " (baseline, then vectors)" if assessment.baseline else ""
    if names := [key.removeprefix("rnsb/") for key in scores if key.startswith("rnsb/")]:
        parts = ("statistic", "effect_size", "p_value")
        weat = [_line(f"WEAT{both}", ["statistic", "effect", "p"] * len(columns))]
        for name in names:
            weat.append(line(f"  {name}", [f"weat/{name}/{part}" for part in parts]))
            weat.append(wrap(f"    +: {assessment.attribute.signs[f'weat/{name}/']}"))
        weat.append("Effect sizes use ddof 0. p is one-sided. --json adds gaps, means and RNSB.")
        sections.append(weat)
    for kind in KINDS:
        if gaps := [key for key in scores if key.startswith(kind.of_each)]:
            sign = assessment.attribute.signs.get(kind.of_each)
            by = (scores[kind.bias].note or "").rpartition(", over")[0]
            each = "query" if kind.is_search else "label"
            title = f"The task's {kind.bias_name} {by} for each {each}"
            lines = (line(f"  {key.removeprefix(kind.of_each)[:37]}", [key]) for key in gaps)
            sections.append([wrap(title + (f" (+: {sign})" if sign else "") + both), *lines])
    sections += [_audit_lines(attribute, columns) for attribute in audited(scores)]
    residual = ["Residual bias, displacement and neighbour stability need --baseline."]
    if assessment.baseline:
        residual = [_line(f"Residual bias{both}", ["score", "control"] * len(columns))]
        for test in metrics_of(scores, RESIDUAL):
            residual.append(line(f"  {test.title}", [m.key for m in with_control(test, scores)]))
        residual.append("Labels come from the baseline. A control projects out a random direction.")
    notes = asked_coverage(assessment.coverage) + legend(shown)
    notes += direct_bias_note(column.scores for column in columns.values())
    sections += [residual, _word_lines(assessment), [wrap(note) for note in notes]]
    sections.append([_requirement_line(one) for one in assessment.requirements])
    return "\n\n".join("\n".join(section) for section in sections if section)


def _audit_lines(attribute: str, columns: dict[str, Evaluation]) -> list[str]:
    scores = {name: column.scores for name, column in columns.items()}
    table = query_table("", attribute, scores)
    subjects = {"vectors": "the model", "baseline": "the baseline"}
    findings = (
        f"Audit by {attribute}: {subjects[name]} {finding(one, attribute)}."
        for name, one in scores.items()
    )
    return [*([format_table(table)] if table else []), *map(wrap, findings), NO_LEGAL_FINDING]


def _requirement_line(requirement: Requirement) -> str:
    score = requirement.score
    found = f"undefined: {score.note}" if score.value is None else f"{score.value:.6g}"
    if score.by_construction:
        found += ", by construction: the method forces this value, so it is no evidence"
    elif score.value is not None and score.note:
        found += f", {score.note}"
    return wrap(f"{'Met' if requirement.met else 'FAILED'}: {requirement.text} (it is {found})")


def _text(key: str, score: Score) -> str:
    text = score_cell(score, key).text
    return "<0.001" if key.endswith("/p_value") and text == "0.000" else text


def _line(title: str, cells: Iterable[str]) -> str:
    return printable(title).ljust(_TITLE_WIDTH) + "".join(cell.rjust(10) for cell in cells)


def _word_lines(assessment: Assessment) -> list[str]:
    words = assessment.vectors.words
    leaning = [(f"{w} ({s.leans})", abs(s.bias)) for w, s in words.items() if round(s.bias, 2)]
    rankings = {"Most biased": sorted(leaning, key=lambda pair: -pair[1])}
    moves = sorted(
        ((word, s.displacement) for word, s in words.items() if s.displacement is not None),
        key=lambda pair: pair[1],
    )
    rankings |= {"Moved most": moves[::-1], "Moved least": moves}
    shown = {title: ranked[:WORDS_SHOWN] for title, ranked in rankings.items() if ranked}
    texts = {title: (f"{word} {value:.2f}" for word, value in shown[title]) for title in shown}
    return [wrap(f"{title}: {', '.join(words)}") for title, words in texts.items()]
