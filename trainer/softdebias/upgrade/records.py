"""Migrations of the JSON records in a run's folder."""

import re
from math import sqrt

from softdebias.upgrade.options import Values, config_of_a_run, has_first_thorough

# Where warnings quoted a text, a key or a skipped file's name.
_QUOTE = re.compile(
    r"((?<=^Skipped: )|(?<=each of two classes: )).*(?=\.$)"
    r"|((?<=such as )|(?<=, as in )).*(?=, (and|which) |\. (The first|If the file) )"
    r"|(?<=have underscores: ).*"
)
_UNNAMED_ATTRIBUTE = {
    "name": "the word set's attribute",
    "classes": ["the first class", "the second class"],
}
_QUALITY_TEST = re.compile(r"wordsim353|simlex999|analogies|benchmark/.*|task/accuracy")
_ITEM_ERROR = 0.2  # the standard error of a quality score's change, on one item
_USUAL_TEXTS = 5000  # of a task, whose size was not stored


def run(record: Values) -> Values:
    """Convert run.json."""
    version = record.get("format_version", 1)
    if version >= 4:
        return record
    # 0.3.0 marked the runs that an earlier release had started.
    started_by = 2 if record.get("has_fixed_stretches") else version
    fingerprints = {key: one for key, one in record["fingerprints"].items() if key != "word set"}
    if started_by < 3 and record["config"].get("init"):
        fingerprints = {}  # its checkpoints lack the scale of --init, so nothing can go on
    kept = {key: record[key] for key in ("command", "processes", "wordset") if key in record}
    return kept | {
        "format_version": 4,
        "release": f"0.{started_by}.0",
        "config": config_of_a_run(record["config"], min(version, 2)),
        "fingerprints": fingerprints,
    }


def results(record: Values) -> Values:
    """Convert results.json. Its version was 1 in three releases, so its keys tell which."""
    if record.get("format_version", 1) >= 2:
        return record
    config = record["config"]
    version = 1 if record["corpus"] and "conditional" not in config else 2
    release = 3 if "sources" in record else version
    settings = {variant["name"]: variant.get("settings", {}) for variant in record["variants"]}
    variants = [
        _with_errors(variant, record["coverage"]) | _read_from_the_name(variant, settings)
        for variant in record["variants"]
    ]
    named = [config.get("init"), *(variant.get("source") for variant in variants)]
    today = study(record) | {
        "versions": record["versions"] | {"softdebias": f"0.{release}.0"},
        "config": config_of_a_run(config, version),
        "variants": variants,
        "sources": record.get("sources")
        or [{"name": name, "location": name} for name in dict.fromkeys(named) if name],
    }
    if has_first_thorough(config, version):
        today["variants"] = list(map(_renamed, variants))
        today["verdict"] = None  # it has the old names, and is made again
    return today


def study(record: Values) -> Values:
    """Convert study.json."""
    if record.get("format_version", 1) >= 2:
        return record
    warnings = [_QUOTE.sub("(not shown)", text) for text in record.get("warnings", ())]
    return {"attribute": _UNNAMED_ATTRIBUTE} | record | {"format_version": 2, "warnings": warnings}


def history(record: Values) -> Values:
    """Convert training.json. Only in 0.1.0 and 0.2.0 did the projection's state have a key."""
    if record.get("basis") and not record.get("levers"):
        return record | {"levers": {"projection": record["basis"]}}
    return record


def checkpoint(header: Values) -> Values:
    """Convert the header of a checkpoint."""
    return header | {"history": history(header["history"])}


def name_without_first_thorough(old: str) -> str:
    """Today's name for a variant of a run in which `thorough` had its first meaning."""
    weight, *parts = old.split("_")
    if "thorough" in parts:
        parts.remove("thorough")
        place = int("conditional" in parts)
        parts[place:place] = ["decorrelation-100", "refit"]
    return "_".join([weight, *parts])


def _renamed(variant: Values) -> Values:
    name = name_without_first_thorough(variant["name"])
    today = variant | {"name": name}
    if variant.get("vectors"):
        today["vectors"] = variant["vectors"].replace(f"{variant['name']}/", f"{name}/")
    return today


def _read_from_the_name(variant: Values, settings: Values) -> Values:
    """The fields that only a variant's name used to tell. `settings` has each variant's."""
    baseline = variant.get("baseline", "lambda-0")
    name = variant["name"].removesuffix("".join(baseline.partition("_")[1:]))
    if variant["method"] == "outside" and name == "untouched":
        return {"is_untouched": True, "settings": settings[baseline]}
    if variant["method"] in ("soft", "outside"):
        return {}
    steps = []
    for method, text in zip(variant["method"].split("+"), name.split("+"), strict=True):
        ending = text.removeprefix(method).split("-")
        k = int(ending[-1]) if ending[-1].isdecimal() else None
        steps.append({"method": method, "names": "names" in ending, "k": k})
    return {"steps": steps}


def _with_errors(variant: Values, coverage: Values) -> Values:
    """Give the scores that a verdict reads a standard error, where they have no jackknife."""
    scores = variant["scores"]

    def stored(key: str) -> float:
        return float(scores.get(key, {}).get("value") or 0)

    errors = {
        "planted_bias": stored("planted_bias_error"),
        "task/tpr_gap": stored("task/tpr_gap_change_margin") / 1.96,
    }
    for key in filter(_QUALITY_TEST.fullmatch, scores):
        items = coverage.get(key, {}).get("found", _USUAL_TEXTS)
        errors[key] = _ITEM_ERROR / sqrt(2 * max(1, items))
    lacking = [key for key in errors if key in scores and not scores[key].get("jackknife")]
    return variant | {"scores": scores | {k: scores[k] | {"error": errors[k]} for k in lacking}}
