"""Write TensorBoard's runs from stored results."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from softdebias.report.projector import number_the_names
from softdebias.report.tensorboard_logs import CurveLog, SummaryLog, VerdictLog
from softdebias.results import History, Point, Results
from softdebias.store.folder import RunFolder
from softdebias.store.json_files import read_json


def log_results(folder: RunFolder, results: Results, images: Mapping[str, bytes]) -> None:
    """Write every TensorBoard log that needs no vectors, which is all but the projector's data."""

    def curves(name: str, seed: int) -> list[Point]:
        path = folder.history(name, seed)
        return read_json(path, History).points if path.exists() else []

    with SummaryLog(folder.summary) as summary:
        summary.add_layout(results)
    number_the_names(folder.summary)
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
        with CurveLog(folder.noise_floor(variant.suffix, variant.seed)) as log:
            log.extend(points)
            log.add_scores(points[-1].tokens_seen + 1 if points else 1, variant.scores)
