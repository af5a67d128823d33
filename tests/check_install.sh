#!/usr/bin/env bash
# Installs a built wheel as a user would, with the newest libraries that it allows, and uses it.
# A library of the given Python's environment serves where there is no newer one, which is quick.
set -euo pipefail
python=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$python" -m pip wheel --quiet --no-deps --wheel-dir dist "$checkout"
"$python" -m pip install --quiet --no-deps --target from-git "git+file://$checkout"
PYTHONPATH=from-git from-git/bin/softdebias --version

libraries='import sysconfig; print(sysconfig.get_path("purelib"))'
"$python" -m venv --without-pip fresh
"$python" -c "$libraries" >"$(fresh/bin/python -c "$libraries")/development.pth"
grep '^torch==' "$checkout/constraints.txt" >torch.txt
install="fresh/bin/python -m pip install --quiet --no-compile --no-warn-conflicts"
$install --upgrade --upgrade-strategy eager --constraint torch.txt dist/*.whl
$install --no-deps --ignore-installed dist/*.whl

export SOFTDEBIAS_CACHE=$scratch/cache
fresh/bin/python - "$checkout/tests/stored/version-1/corpus.txt" <<'END'
import sys
from pathlib import Path

from model2vec import StaticModel

import softdebias

assert "/fresh/" in softdebias.__file__, softdebias.__file__
options = {"dim": 8, "epochs": 1, "threads": 1, "format": "model2vec"}
vectors = softdebias.train(sys.argv[1], "run", **options)
assert Path("run/report.html").stat().st_size
assert (StaticModel.from_pretrained("run/model2vec").encode("She") == vectors["she"]).all()
softdebias.debias("run/model2vec", "blind", out="blind")
he, she = StaticModel.from_pretrained("blind").encode(["he", "she"])
assert (he == she).all()
print("The installed wheel trained, wrote a model, and read it.")
END
