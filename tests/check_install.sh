#!/usr/bin/env bash
# Installs a built wheel and a git URL outside the checkout, and runs a sweep from the wheel.
# Dependencies come from the given Python's environment, which keeps this quick.
set -euo pipefail
python=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$python" -m pip wheel --quiet --no-deps --wheel-dir dist "$checkout"
"$python" -m pip install --quiet --no-deps --target from-wheel dist/*.whl
"$python" -m pip install --quiet --no-deps --target from-git "git+file://$checkout"
PYTHONPATH=from-git from-git/bin/softdebias --version

export PYTHONPATH=$scratch/from-wheel SOFTDEBIAS_CACHE=$scratch/cache
"$python" -c "import softdebias; assert '/from-wheel/' in softdebias.__file__, softdebias.__file__"
from-wheel/bin/softdebias sweep "$checkout/tests/stored/version-1/corpus.txt" --out run \
    --dim 8 --epochs 1 --lambdas 10 --threads 1 >sweep.log 2>&1 || { cat sweep.log; exit 1; }
test -s run/report.html
test -s from-wheel/softdebias/attribute/sets/age.toml
echo "The installed wheel ran a sweep."
