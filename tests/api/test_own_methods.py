"""A program's own edits and penalties."""

import pickle

import numpy as np
import pytest

import softdebias
from softdebias import InputError
from softdebias.api.conversions import keyed_vectors
from synthetic import classed_documents, planted_embedding

pytestmark = pytest.mark.usefixtures("no_views", "no_probes", "few_strides")

QUICK = {"epochs": 2, "dim": 24, "subsample": 0, "device": "cpu"}


def neutralise(vectors, attribute):
    edited, rows = vectors.copy(), attribute.debiased
    edited[rows] -= edited[rows] @ attribute.direction.T @ attribute.direction
    return edited


def squared(weight, attribute):
    return (weight[attribute.debiased] @ attribute.direction.T).square().sum(1).mean()


def absolute(weight, attribute):
    return (weight[attribute.debiased] @ attribute.direction.T).abs().mean()


def broken(vectors, attribute):
    raise ZeroDivisionError("of my own")


def values(results, key):
    return {run["name"]: run["scores"].get(key, {}).get("value") for run in results["variants"]}


@pytest.mark.usefixtures("usual_strides")
def test_own_functions_score_as_the_built_in_ones(corpus, tmp_path):
    swept = softdebias.sweep(
        corpus,
        tmp_path,
        lambdas=[0.5, 1e6],
        edits={"mine": neutralise, "my_no-op": lambda vectors, _: vectors},
        penalties={
            "squared": squared,
            "nothing": lambda weight, _: 0 * weight.sum(),
            "l1": absolute,
        },
        **QUICK,
    )
    direct = values(swept.results, "direct_bias")
    assert direct["my_no-op"] == direct["lambda-0"]
    assert direct["lambda-0.5_squared"] == pytest.approx(direct["lambda-0.5"], rel=0.1)
    assert direct["lambda-0.5"] < 0.8 * direct["lambda-0"]
    assert direct["lambda-0.5_nothing"] == pytest.approx(direct["lambda-0"], rel=0.05)
    assert direct["lambda-1000000_squared"] < 0.01  # an explicit step would have exploded
    assert direct["lambda-1000000_l1"] < 0.5 * direct["lambda-0"]
    assert r"my\_no-op" in (tmp_path / "tables/summary.tex").read_text()
    card = softdebias.export(
        tmp_path, tmp_path / "m.bin", variant="mine", edits={"mine": neutralise}
    )
    assert card["after"]["direct_bias"]["value"] == pytest.approx(0, abs=1e-5)
    with pytest.raises(InputError, match="mine: no function is stored"):
        softdebias.export(tmp_path, tmp_path / "n.bin", variant="mine")


def test_an_edit_reaches_the_planted_spellings(tmp_path):
    (tmp_path / "text").write_text("\n".join(line for line, _ in classed_documents()))
    edits = {"mine": neutralise, "nothing": lambda vectors, _: vectors}
    swept = softdebias.sweep(tmp_path / "text", tmp_path / "run", lambdas=[0], edits=edits, **QUICK)
    planted = values(swept.results, "planted_bias")
    assert planted["mine"] == pytest.approx(planted["hard"], abs=1e-4)
    assert planted["nothing"] == planted["lambda-0"] > planted["mine"] + 0.01


def test_a_failure_costs_only_its_variant_and_a_resume_only_that(corpus, tmp_path):
    edits = {"raises": broken, "short": lambda v, _: v[1:], "nan": lambda v, _: v * np.nan}
    with pytest.warns(RuntimeWarning) as shown:
        swept = softdebias.sweep(
            corpus, tmp_path, lambdas=[10], edits=edits, penalties={"p": broken}, **QUICK
        )
    assert sum("in broken" in str(one.message) for one in shown) == 2
    standings = swept.results["verdict"]["standings"]
    failed = {name for name, one in standings.items() if "failed" in (one["ruled_out"] or "")}
    assert failed == {*edits, "lambda-10_p"}
    assert "report failed" not in " ".join(swept.results["warnings"])
    with pytest.raises(InputError, match="p: no function is stored"):
        softdebias.sweep(corpus, tmp_path, resume=True, edits=edits)

    kept = tmp_path / "lambda-10/seed-0/vectors.bin"
    written = kept.stat().st_mtime_ns
    mended = {"edits": dict.fromkeys(edits, neutralise), "penalties": {"p": squared}}
    swept = softdebias.sweep(corpus, tmp_path, resume=True, **mended)
    assert None not in values(swept.results, "direct_bias").values()
    assert kept.stat().st_mtime_ns == written
    alone = softdebias.train(corpus, penalty=squared, **QUICK)
    assert np.array_equal(alone.vectors, swept.vectors("lambda-10_p").vectors)


def test_an_edit_works_on_finished_vectors(tmp_path):
    keyed = keyed_vectors(planted_embedding())
    before = keyed.vectors.copy()
    edited = softdebias.debias(keyed, neutralise)
    assert np.array_equal(edited["she"], keyed["she"])
    assert edited["w5"][0] == pytest.approx(0, abs=0.3)
    results = softdebias.compare(keyed, {}, tmp_path, edits={"mine": neutralise})
    assert values(results, "direct_bias")["mine"] == pytest.approx(0, abs=1e-5)
    assert np.array_equal(keyed.vectors, before)
    with pytest.raises(InputError, match="broken: your function raised") as raised:
        softdebias.debias(keyed, broken)
    assert isinstance(raised.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize("name", ["hard", "summary", "../up", "mine-2", "<b>", "thorough"])
def test_a_name_that_would_clash_is_refused(corpus, tmp_path, name):
    with pytest.raises(InputError, match="this name is taken, or unfit"):
        softdebias.sweep(corpus, tmp_path, edits={name: neutralise})


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_class_takes_a_penalty_and_never_stores_it(corpus, tmp_path):
    sentences = [line.split() for line in corpus.read_text().splitlines()]
    model = softdebias.Word2Vec(
        sentences, vector_size=24, epochs=2, sample=0, penalty=lambda *a: squared(*a)
    )
    assert softdebias.evaluate(model.wv)["vectors"]["scores"]["direct_bias"]["value"] < 0.02
    with pytest.raises(InputError, match="no function is stored"):
        pickle.loads(pickle.dumps(model)).train(sentences, total_examples=1, epochs=1)
    model.save(str(tmp_path / "model"))
    softdebias.Word2Vec.load(tmp_path / "model", penalty=squared).train(
        sentences, total_examples=1, epochs=1
    )
