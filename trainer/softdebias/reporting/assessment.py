"""The text that `evaluate` prints."""

from collections.abc import Iterable

from softdebias.reporting import metrics
from softdebias.reporting.tables import legend, score_cell
from softdebias.reporting.terminal import format_coverage, wrap
from softdebias.results import Assessment, Evaluation, Score

WORDS_SHOWN = 6
_TITLE_WIDTH = 46
_TITLES = {
    metric.key: metric.title
    for metric in (metrics.DIRECT, metrics.CONTROL_PAIRS, *metrics.GEOMETRY, *metrics.QUALITY)
} | {
    "direction_firmness": "Firmness of the direction (cosine)",
    **{key: key.upper() for key in ("ripa", "ect", "rnd", "mac")},
}
_PREFIXES = {"direct_bias_by_rank": "  words ranked", "sembias": "SemBias,"}


def format_assessment(assessment: Assessment) -> str:
    columns = {"vectors": assessment.vectors}
    if assessment.baseline:
        columns = {"baseline": assessment.baseline} | columns
    evaluations = list(columns.values())
    shown: list[Score] = []

    def line(title: str, keys: Iterable[str]) -> str:
        scores = [(key, evaluation.scores[key]) for evaluation in evaluations for key in keys]
        shown.extend(score for _, score in scores)
        return _line(title, (_text(key, score) for key, score in scores))

    single = [_line("", columns)]
    for key, score in assessment.vectors.scores.items():
        group, _, rest = key.partition("/")
        if key in ("displacement", "neighbour_stability"):
            if assessment.baseline:
                shown.append(score)
                aligned = f", {score.note}" if score.value is not None and score.note else ""
                single.append(_line(_TITLES[key] + aligned, ["", score_cell(score).text]))
        elif key in _TITLES or group in _PREFIXES:
            single.append(line(_TITLES.get(key) or f"{_PREFIXES[group]} {rest}", [key]))

    both = " (baseline, then vectors)" if assessment.baseline else ""
    names = [
        key.removeprefix("rnsb/") for key in assessment.vectors.scores if key.startswith("rnsb/")
    ]
    parts = ("statistic", "effect_size", "p_value")
    weat = [_line(f"WEAT{both}", ["stat.", "effect", "p"] * len(columns))]
    weat += [line(f"  {name}", [f"weat/{name}/{part}" for part in parts]) for name in names]
    weat.append("Effect sizes use ddof 0. p is one-sided, by permutation. --json has RNSB too.")
    residual = ["Residual bias, displacement and neighbour stability need --baseline."]
    if assessment.baseline:
        residual = [_line(f"Residual bias{both}", ["score", "(ctrl)"] * len(columns))]
        residual += [
            line(f"  {m.title}", [m.key, metrics.control_of(m).key]) for m in metrics.RESIDUAL
        ]
        residual.append("Labels come from the baseline. (ctrl): a random direction, projected out.")

    heading = f"{assessment.source}: {assessment.vocabulary_size:,} words"
    sections = [
        [heading, format_coverage(assessment.coverage)],
        single,
        weat * bool(names),
        residual,
    ]
    sections += [_word_lines(assessment.vectors), [wrap(note) for note in legend(shown)]]
    return "\n\n".join("\n".join(section) for section in sections if section)


def _text(key: str, score: Score) -> str:
    text = score_cell(score).text
    return "<0.001" if key.endswith("/p_value") and text == "0.000" else text


def _line(title: str, cells: Iterable[str]) -> str:
    return title.ljust(_TITLE_WIDTH) + "".join(cell.rjust(9) for cell in cells)


def _word_lines(evaluation: Evaluation) -> list[str]:
    words = evaluation.words
    leaning = [(word, score.bias) for word, score in words.items() if round(score.bias, 2)]
    rankings = {"Most biased": sorted(leaning, key=lambda pair: -abs(pair[1]))}
    moves = sorted(
        ((word, s.displacement) for word, s in words.items() if s.displacement is not None),
        key=lambda pair: pair[1],
    )
    rankings |= {"Moved most": moves[::-1], "Moved least": moves}
    return [
        wrap(
            f"{title}: " + ", ".join(f"{word} {value:.2f}" for word, value in ranked[:WORDS_SHOWN])
        )
        for title, ranked in rankings.items()
        if ranked
    ]
