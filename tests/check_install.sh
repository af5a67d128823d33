#!/usr/bin/env bash
# Installs a built wheel and a git URL outside the checkout, and runs the demo from the wheel.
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
from-wheel/bin/softdebias demo >demo.log 2>&1 || { cat demo.log; exit 1; }
test -s runs/demo/report.html
echo "The installed wheel ran the demo."
