"""Finishing a comparison's folder: the results with their verdict, and every view of them."""

from softdebias.experiment.scoring import Scoring
from softdebias.notices import progress_bar, warn
from softdebias.report.publishing import publish
from softdebias.report.tensorboard_logs import SummaryLog
from softdebias.report.tensorboard_runs import log_results
from softdebias.results import Results
from softdebias.store.folder import RunFolder
from softdebias.store.json_files import write_json
from softdebias.verdict.judging import judge


def record_results(folder: RunFolder, results: Results, scoring: Scoring, progress: bool) -> None:
    """Score the variants into `results`, judge them, and write the JSON, report and logs.

    Variants are scored as they come, so that only a few are in memory at once.
    """
    bar = progress_bar(
        progress,
        total=len(scoring),
        desc="scoring",
        unit=" variants",
        unit_scale=False,
        leave=False,
    )
    with bar, SummaryLog(folder.summary) as summary:
        baseline = None
        for variant, space in scoring.variants():
            bar.update()
            results.variants.append(variant)
            baseline = space if variant.is_baseline else baseline
            if space and variant.seed == results.variants[0].seed:
                summary.add_projection(variant.name, space, space.axes(baseline), results.attribute)
        results.noise_floor += scoring.noise_floor()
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
