"""Whether any score of finished vectors ranks a sweep's variants as planted bias does."""

import argparse
from pathlib import Path

from scipy.stats import spearmanr

from harness import print_table
from softdebias.metrics.table import QUALITY, TRAINING
from softdebias.results import Results
from softdebias.store.json_files import read_json
from softdebias.verdict.variant_runs import rows_of, scored_metrics


def agreement(results):
    """For each score: its rank correlation, and the planted bias left by the variant it picks."""
    baseline, *rows = rows_of(results.variants)
    planted = [row.mean("planted_bias") / baseline.mean("planted_bias") for row in rows]
    found = {}
    for metric in scored_metrics(results.variants):
        values = [row.mean(metric.key) for row in rows]
        if (
            metric.scorer
            and metric.better
            and metric.group not in (QUALITY, TRAINING)
            and None not in values
        ):
            sign = -1 if metric.better == "higher" else 1
            biases = [round(abs(v) if metric.better == "nearer 0" else sign * v, 4) for v in values]
            picked = [
                left for left, bias in zip(planted, biases, strict=True) if bias == min(biases)
            ]
            if len(set(biases)) > 1:
                found[metric.title] = (
                    float(spearmanr(biases, planted).statistic),
                    f"{max(picked):.0%}",
                )
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweeps", nargs="+", type=Path, help="their folders")
    folders = parser.parse_args().sweeps
    found = [agreement(read_json(folder / "results.json", Results)) for folder in folders]
    titles = sorted(found[0], key=lambda title: -min(one.get(title, [1])[0] for one in found))
    rows = [
        [title, *(cell for one in found for cell in one.get(title, ["", ""]))] for title in titles
    ]
    header = [
        cell for folder in folders for cell in (f"Correlation, {folder.name}", "Its pick leaves")
    ]
    print_table(["Score", *header], rows)


if __name__ == "__main__":
    main()
