"""A TensorBoard that is open during a sweep ends up with the sweep's results."""

import json
import time
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from loopback import tensorboard_on
from softdebias.experiment import run
from synthetic import QUICK


@pytest.mark.parametrize("fast", ["false", "true"])
@pytest.mark.usefixtures("no_probes", "few_strides")
def test_both_loaders_follow_a_sweep(cli, corpus, tmp_path, monkeypatch, fast):
    if fast == "true" and not pytest.importorskip("tensorboard_data_server").server_binary():
        pytest.skip("TensorBoard has no fast loader on this platform")
    with tensorboard_on(tmp_path, f"--load_fast={fast}", "--reload_interval=1") as url:

        def wait_for(tag):
            query = urlencode({"run": "lambda-10/seed-0", "tag": tag})
            for _ in range(150):
                try:
                    with build_opener(ProxyHandler({})).open(
                        f"{url}data/plugin/scalars/scalars?{query}"
                    ) as reply:
                        return json.load(reply)
                except OSError:
                    time.sleep(0.2)
            pytest.fail(f"TensorBoard never showed {tag}")

        score = run.record_results
        monkeypatch.setattr(
            run, "record_results", lambda *a: wait_for("training/loss") and score(*a)
        )
        cli("sweep", corpus, "--out", tmp_path, *QUICK, "--lambdas", 10, "--pca-ks", 1)
        wait_for("geometry/displacement")
        _, steps, values = zip(*wait_for("bias/direct"), strict=True)
        with build_opener(ProxyHandler({})).open(f"{url}data/plugin/scalars/tags") as reply:
            assert "Lower is" in json.load(reply)["lambda-10/seed-0"]["bias/direct"]["description"]
    final = json.loads((tmp_path / "results.json").read_text())["variants"][1]["scores"]
    assert values[-1] == pytest.approx(final["direct_bias"]["value"])
    assert list(steps) == sorted(set(steps))
