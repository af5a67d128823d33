"""Each method has its own colour."""

from msgspec.structs import replace

from softdebias.config import THOROUGH
from softdebias.methods.posthoc.table import METHODS
from softdebias.report.looks import variant_looks
from softdebias.results import Results, Variant
from softdebias.store.json_files import read_json
from softdebias.variant_names import Step


def test_a_method_keeps_its_colour_whatever_else_a_run_has(sweep):
    results = read_json(sweep.out / "results.json", Results)
    trained = next(variant for variant in results.variants if variant.name == "lambda-10")
    chains = [(Step(method),) for method in METHODS if method != "pca"]
    chains += [(Step("hard", names=True),), (Step("inlp"), Step("hard"))]
    more = [
        *map(Variant.of_an_edit, chains),
        replace(trained, name="thorough", options=THOROUGH),
        replace(trained, name="swap", options={"swap": 0.5}),
    ]
    few = variant_looks(results)
    many = variant_looks(replace(results, variants=[*more, *reversed(results.variants)]))
    assert all(many[name]["color"] == look["color"] for name, look in few.items())
    for one, other in (("lambda-0.01", "lambda-10"), ("pca-1", "pca-3")):
        assert few[one]["color"] == few[other]["color"]
        assert few[one]["marker"] != few[other]["marker"]
    methods = ["lambda-0", "lambda-10", "pca-1", *(variant.name for variant in more)]
    assert len({many[name]["color"] for name in methods}) == len(methods)
