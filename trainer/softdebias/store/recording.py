"""Finishing a comparison's folder: the results with their verdict, and every view of them."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from softdebias.evaluation.space import Space
from softdebias.notices import warn
from softdebias.reporting.judging import judge
from softdebias.reporting.tensorboard_logs import CurveLog, SummaryLog, VerdictLog
from softdebias.results import Point, Results, Variant
from softdebias.store.folder import RunFolder
from softdebias.store.publishing import publish
from softdebias.store.records import History, read_json, write_json

Scored = tuple[Variant, Space | None]  # none if it diverged


def record_results(
    folder: RunFolder, results: Results, scored: Iterable[Scored], noise_floor: Iterable[Variant]
) -> None:
    """Fills `results` as the variants come, so that only one and its baseline are in memory."""
    with SummaryLog(folder.summary) as summary:
        baseline = None
        for variant, space in scored:
            results.variants.append(variant)
            baseline = space if variant.is_baseline else baseline
            if space and variant.seed == results.variants[0].seed:
                summary.add_projection(variant.name, space, space.axes(baseline), results.attribute)
        results.noise_floor += noise_floor
        results.verdict = judge(results)
        write_json(folder.results, results)
    images = {}
    try:
        images = publish(folder, results)
    except OSError:
        raise
    except Exception as error:  # a fault in a view must not cost the training
        warn(f"The report failed ({error!r}). The vectors and {folder.results} are whole.")
    log_results(folder, results, images)


def log_results(folder: RunFolder, results: Results, images: Mapping[str, bytes]) -> None:
    """All of TensorBoard's view that needs no vectors."""

    def curves(name: str, seed: int) -> list[Point]:
        path = folder.history(name, seed)
        return read_json(path, History).points if path.exists() else []

    with SummaryLog(folder.summary) as summary:  # the projector has files of its own
        summary.add_layout(results)
    with VerdictLog(folder.verdict) as verdict:
        verdict.add_verdict(results, images)
    home = Path(results.folder).absolute()
    label = f"{home.name} ({hashlib.sha256(bytes(home)).hexdigest()[:4]})"
    for variant in results.variants:
        points = curves(variant.name, variant.seed)
        ends = (curves(variant.baseline, variant.seed) if variant.is_posthoc else points)[-1:]
        with CurveLog(folder.variant(variant.name, variant.seed)) as log:
            log.extend(points)
            log.finish(variant, results, ends[0].tokens_seen if ends else 0, label)
    scored = {(variant.name, variant.seed) for variant in results.variants}
    for variant in results.noise_floor:
        points = (
            [] if (variant.name, variant.seed) in scored else curves(variant.name, variant.seed)
        )
        with CurveLog(folder.noise_floor(variant.name, variant.seed)) as log:
            log.extend(points)
            log.add_scores(points[-1].tokens_seen + 1 if points else 1, variant.scores)
