"""What docs/architecture.md says of the source is true."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from forked import COMMAND, SELDOM_COLLECTING
from synthetic import QUICK

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "trainer/softdebias"
PAGE = (ROOT / "docs/architecture.md").read_text()
FEW_STRIDES = "from softdebias.skipgram import loop; loop.MIN_STRIDES = 24; "
# For each table: the text that a new row goes before, and the import that the page asks for.
TABLES = {
    "config/__init__.py": ("    refit: Annotated", ""),
    "methods/training/table.py": ('    "refit":', "from .decay import Decay\n"),
    "methods/posthoc/table.py": ('    "leace":', "from . import centre\n"),
    "metrics/table.py": ('    Metric("loss"', "from .crowding import crowding\n"),
}


def test_the_table_of_parts_is_the_contract_that_imports_are_checked_against():
    rows = re.findall(r"^\| (`.*?) \|", PAGE.partition("## Terms")[0], re.MULTILINE)
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    layers = contracts["contracts"][0]["layers"]
    assert [row.replace("`", "").replace(", ", " | ") for row in rows] == layers
    parts = {path.stem for path in SOURCE.iterdir() if not path.name.startswith(("_", "py."))}
    assert parts == {part for layer in layers for part in layer.split(" | ")}


def test_only_the_store_knows_a_runs_file_names():
    name = re.compile(r"""["/](\w+\.(json|bin|safetensors)|config\.toml|report\.html)\"""")
    spelt = {path.relative_to(SOURCE).as_posix() for path in SOURCE.rglob("*.py")}
    spelt = {path for path in spelt if name.search((SOURCE / path).read_text())}
    # The corpus cache, a copy of a fastText model, and datasets and models have their own names.
    assert spelt == {
        *("store/folder.py", "corpus/building.py", "corpus/sources.py"),
        *("embedding/reading.py", "embedding/model_reading.py", "embedding/credit.py"),
        "upgrade/folders.py",  # it knows the names that earlier releases used
    }


def test_the_example_lever_method_and_metric_reach_the_results_and_the_report(corpus, tmp_path):
    package = shutil.copytree(SOURCE, tmp_path / "copy/softdebias")
    examples = dict(re.findall(r"```python (\S+)\n(.*?)```", PAGE, re.DOTALL))
    assert len(examples) == 3 + len(TABLES)
    for name, code in examples.items():
        if name in TABLES:
            before, imports = TABLES[name]
            code = imports + (package / name).read_text().replace(before, f"    {code}{before}")
        (package / name).write_text(code)
    out, flags = (
        tmp_path / "out",
        ("--lambdas", "10", "--vary", "decay=0,0.01", "--dim", "8", "--verbose"),
    )
    command = [
        sys.executable,
        "-c",
        f"{SELDOM_COLLECTING}import unpainted; {FEW_STRIDES}{COMMAND}",
        "sweep",
        corpus,
        "--out",
        out,
        *QUICK,
        *flags,
    ]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, [package.parent, ROOT / "tests"]))
    }
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=180)
    assert done.returncode == 0, done.stderr

    variants = json.loads((out / "results.json").read_text())["variants"]
    crowding = {run["name"]: run["scores"]["crowding"]["value"] for run in variants}
    assert crowding["centre"] < crowding["lambda-0"] / 10
    assert crowding["lambda-10_decay-0.01"] != crowding["lambda-10"]
    report = (out / "report.html").read_text()
    for text in ("lambda-10_decay-0.01", "centre", "Crowding", f"{crowding['lambda-0']:.3f}"):
        assert text in report
        assert text in done.stdout
    assert "Centring takes" in report
    assert "The mean cosine of two words. Lower is better." in report
    events = EventAccumulator(str(out / "centre/seed-0")).Reload()
    assert events.Scalars("geometry/crowding")[-1].value == pytest.approx(crowding["centre"])

    # The lever counted its strides, across every checkpoint after the warm-up.
    history = json.loads((out / "lambda-10_decay-0.01/seed-0/training.json").read_text())
    assert history["levers"]["decay"] == pytest.approx(0.75 * len(history["points"]), abs=1)
