"""What each metric is called, and which ones the short views show."""

from collections.abc import Iterable
from dataclasses import dataclass

from softdebias.results import QUALITY_KEYS

FAMILIES_SHOWN = 2


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    heading: tuple[str, str]  # two short lines, for a narrow column
    lower_is_better: bool = True


DIRECT = Metric("direct_bias", "Direct bias", ("direct", "bias"))
CONTROL_PAIRS = Metric("control_pairs", "Control pairs the right way", ("pairs", "right"), False)
GEOMETRY = [
    Metric("displacement", "Mean vector displacement", ("displ.", "")),
    Metric("neighbour_stability", "Neighbour stability", ("neighb", "stab."), False),
]
QUALITY = [
    Metric(key, title, heading, False)
    for key, title, heading in zip(
        QUALITY_KEYS,
        ("WordSim-353", "SimLex-999", "Analogies"),
        (("Word", "Sim"), ("Sim", "Lex"), ("anal-", "ogies")),
        strict=True,
    )
]
HELD_OUT_LOSS = Metric("held_out_loss", "Held-out loss", ("held", "loss"))
RESIDUAL = [
    Metric("residual/clustering", "Clustering accuracy", ("clust-", "ering")),
    Metric("residual/linear_probe", "Linear probe accuracy", ("linear", "probe")),
    Metric("residual/rbf_probe", "RBF probe accuracy", ("RBF", "probe")),
    Metric("residual/neighbour_correlation", "Neighbour correlation", ("neighb", "corr.")),
]
BIAS_LEFT = Metric("bias_left", "Share of the baseline's bias left", ("bias", "left"))
QUALITY_LOST = Metric("quality_lost", "Largest drop in a quality score", ("qual.", "lost"))


def control_of(metric: Metric) -> Metric:
    key = metric.key.replace("residual/", "control/")
    return Metric(key, f"{metric.title}, random-direction control", ("(ctrl)", ""))


def weat_metrics(keys: Iterable[str], parts: Iterable[str]) -> list[Metric]:
    """The means of the word set's first families of WEAT tests."""
    means = (key.removeprefix("weat_mean/") for key in keys if key.startswith("weat_mean/"))
    families = list(dict.fromkeys(key.rpartition("/")[0] for key in means))[:FAMILIES_SHOWN]
    short = {"statistic": "stat.", "gap": "gap", "effect_size": "effect"}
    return [
        Metric(
            f"weat_mean/{family}/{part}",
            f"WEAT {part.replace('_', ' ')}, {family}",
            (family[:6], short[part]),
        )
        for family in families
        for part in parts
    ]


def main_metrics(keys: Iterable[str]) -> list[Metric]:
    weat = weat_metrics(keys, ("statistic", "effect_size"))
    return [DIRECT, *weat, CONTROL_PAIRS, *GEOMETRY, *QUALITY, HELD_OUT_LOSS]


def residual_metrics() -> list[Metric]:
    return [shown for metric in RESIDUAL for shown in (metric, control_of(metric))]


def compared_metrics(keys: Iterable[str]) -> list[Metric]:
    """The metrics on which a variant is held against hard debiasing."""
    return [DIRECT, *weat_metrics(keys, ("gap",)), *RESIDUAL[:2], CONTROL_PAIRS, *QUALITY]
