import json
import warnings
from dataclasses import replace

import pytest
import torch

from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.skipgram.batches import BlockSource
from softdebias.skipgram.graphed import GraphedSkipGram
from softdebias.skipgram.loop import Trainer
from softdebias.skipgram.step import Model, SkipGram
from synthetic import QUICK

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
GPU = torch.device("cuda")


@pytest.fixture
def shard(corpus):
    return BlockSource(load_corpus([str(corpus)], Config()), Config(), GPU).shard(0, 0)


@pytest.mark.parametrize("conditional", [False, True])
def test_the_replayed_step_is_the_plain_step(shard, conditional):
    blocks, stream = shard.slice(0, 100), torch.Generator(GPU).manual_seed(0)
    if conditional:
        ratios = 2 * torch.rand(1000, 3, device=GPU, generator=stream)
        blocks = replace(blocks, classes=blocks.centres % 3, ratios=ratios)
    start = Model(*torch.randn(2, 1000, 32, device=GPU, generator=stream) / 4)
    frozen = torch.rand(1000, device=GPU, generator=stream) < 0.3
    plain, replayed, graphed = start.clone(), start.clone(), GraphedSkipGram(5, 5, 16, GPU)
    for rate in (0.01, 0.002):
        SkipGram(5, 5, 16, GPU).descend(plain, blocks, rate, frozen)
        graphed.descend(replayed, blocks, rate, frozen)
    torch.testing.assert_close(replayed.inputs, plain.inputs, atol=1e-5, rtol=0)
    assert not torch.allclose(start.inputs, plain.inputs, atol=1e-2)


def test_steps_do_not_wait_for_the_host(corpus, shard):
    trainer = Trainer(load_corpus([str(corpus)], Config()), Config(), GPU)
    model = trainer.initial_state(0).model
    trainer.skipgram.descend(model, shard, 0.01)
    with warnings.catch_warnings(action="ignore"):
        torch.cuda.set_sync_debug_mode("error")
    try:
        trainer.skipgram.descend(model, shard, 0.01)
        with pytest.raises(RuntimeError):
            float(model.inputs[0, 0])
    finally:
        torch.cuda.set_sync_debug_mode("default")


def test_a_sweep_takes_the_gpu_and_scores_as_the_cpu_does(cli, corpus, sweep, tmp_path):
    flags = (
        "--device",
        "auto",
        "--lambdas",
        10,
        "--vary",
        "decorrelation=0,10",
        "--vary",
        "swap=0,0.5",
    )
    cli("sweep", corpus, "--out", tmp_path, *QUICK, *flags)
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["config"]["device"] == "cuda"
    for variant in results["variants"][:2]:
        for key in ("direct_bias", "held_out_loss"):
            on_cpu = sweep.score(variant["name"], key)
            assert variant["scores"][key]["value"] == pytest.approx(on_cpu, abs=0.01, rel=0.1)


def test_a_held_direction_restarts_on_the_gpu(cli, corpus, tmp_path):
    flags = (
        "--device",
        "cuda",
        "--direction",
        "frozen",
        "--after-warmup",
        "restart",
        "--lambda",
        100,
    )
    cli("train", corpus, "--out", tmp_path, *QUICK, *flags)
    scores = json.loads((tmp_path / "results.json").read_text())["variants"][0]["scores"]
    assert scores["direct_bias"]["value"] < 0.01
