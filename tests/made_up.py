"""Sweeps of made-up scores, for tests of single rules of the verdict."""

from softdebias.results import AttributeNames, Results, Score, Variant
from softdebias.variant_names import Step
from softdebias.verdict.judging import judge

ERROR = 0.001  # of each score of an edit. The baseline's are exact.
PLANTED = {"planted_bias": 0.1, "planted_bias_error": 0.001, "wordsim353": 0.6}
SEARCH = {"task/rank_shift": 0.05, "task/share_gap": 0.2, "task/precision": 0.7}
DROPPED = {"task/dropped/rank_shift": 0.02, "task/dropped/share_gap": 0.1}
DROPPED |= {"task/dropped/precision": 0.68}
FORCED = Score(0.0, by_construction=True, error=ERROR)


def judged(baseline, changes, seeds=1, fields=None):
    """`changes` has the scores in which each variant differs, and `fields` its other fields."""
    variants = []
    for name, changed in {"lambda-0": {}, **changes}.items():
        error = 0.0 if name == "lambda-0" else ERROR
        scores = {
            key: value if isinstance(value, Score) else Score(value, error=error)
            for key, value in (baseline | changed).items()
        }
        method = name.removesuffix("-names")
        kind = {"method": method, "steps": (Step(method),), "is_untouched": name == "untouched"}
        if name.startswith("lambda-"):
            kind = {"method": "soft", "lambda_": float(name[7:].partition("_")[0])}
        kind |= (fields or {}).get(name, {})
        variants += [Variant(name=name, seed=n, scores=scores, **kind) for n in range(seeds)]
    results = Results(
        command="sweep",
        versions={},
        config={"quality_budget": 0.01, "seeds": seeds},
        inputs=["text"],
        corpus=None,
        classes=2,
        attribute=AttributeNames("gender", ("male", "female")),
        coverage={},
        variants=variants,
    )
    results.verdict = judge(results)
    return results


def said(results):
    return " ".join(results.verdict.sentences + results.verdict.notes)
