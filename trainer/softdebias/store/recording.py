"""Finishing a comparison's folder: the results with their verdict, and every view of them."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from softdebias.evaluation.space import Space
from softdebias.notices import warn
from softdebias.reporting.judging import judge
from softdebias.reporting.tensorboard_logs import CurveLog, SummaryLog, VerdictLog
from softdebias.results import Point, Results, Variant
from softdebias.store.folder import RunFolder
from softdebias.store.publishing import publish
from softdebias.store.records import write_json

Scored = tuple[Variant, Space | None]  # none if it diverged


def record_results(
    folder: RunFolder,
    results: Results,
    scored: Iterable[Scored],
    noise_floor: Iterable[Variant],
    curves: Mapping[Path, list[Point]],
) -> None:
    """Fills `results` as the variants come, so that only one is in memory. Curves are by run."""
    with SummaryLog(folder.summary) as summary:
        for variant, space in scored:
            results.variants.append(variant)
            if space and variant.seed == results.variants[0].seed:
                summary.add_projection(variant.name, space, results.attribute)
        results.noise_floor += noise_floor
        results.verdict = judge(results)
        write_json(folder.results, results)
        try:
            summary.add_comparison(results, images := publish(folder, results))
            with VerdictLog(folder.verdict) as verdict:
                verdict.add_verdict(results, images)
        except OSError:
            raise
        except Exception as error:  # a fault in a view must not cost the training
            warn(f"The report failed ({error!r}). The vectors and {folder.results} are whole.")
    for variant in results.variants:
        points = curves.get(run := folder.variant(variant.name, variant.seed), [])
        if variant.is_posthoc:
            ends = curves.get(folder.variant(variant.baseline, variant.seed), [])[-1:]
        else:
            ends = points[-1:]
        with CurveLog(run) as log:
            log.extend(points)
            log.finish(variant, results, ends[0].tokens_seen if ends else 0)
    for variant in results.noise_floor:
        points = curves.get(run := folder.noise_floor(variant.name, variant.seed), [])
        with CurveLog(run) as log:
            log.extend(points)
            log.add_scores(points[-1].tokens_seen + 1 if points else 1, variant.scores)
