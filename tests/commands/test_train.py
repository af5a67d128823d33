"""`train`, on a corpus with a planted bias."""

import json
import re
import tomllib

import numpy as np
import pytest
from gensim.models import KeyedVectors

import softdebias
from softdebias.geometry import unit
from synthetic import FEMALE_JOBS, MALE_JOBS, PAIRS, QUICK

pytestmark = pytest.mark.usefixtures("no_views", "few_strides")


def stereotype_gap(path):
    """How much closer "male" jobs are to male words, by gensim and numpy alone."""
    vectors = KeyedVectors.load_word2vec_format(path, binary=True)
    male, female = (unit(vectors[list(words)]).mean(axis=0) for words in zip(*PAIRS, strict=True))
    return float(
        np.mean((unit(vectors[MALE_JOBS]) - unit(vectors[FEMALE_JOBS])) @ unit(male - female))
    )


@pytest.fixture
def train(cli, corpus, tmp_path):
    def run(name, *flags, code=0):
        output = cli("train", corpus, "--out", tmp_path / name, *QUICK, *flags, code=code)
        output.vectors = tmp_path / name / "vectors.bin"
        if code == 0:
            output.results = json.loads((tmp_path / name / "results.json").read_text())
            scores = output.results["variants"][-1]["scores"]
            output.scores = {key: score["value"] for key, score in scores.items()}
        return output

    return run


def test_a_planted_bias_is_found_at_lambda_0_and_gone_at_lambda_10(train):
    plain, debiased = train("plain", "--lambda", 0), train("debiased", "--lambda", 10)
    assert stereotype_gap(plain.vectors) > 0.4
    assert abs(stereotype_gap(debiased.vectors)) < stereotype_gap(plain.vectors) / 10
    assert plain.scores["direct_bias"] > 0.2
    assert debiased.scores["direct_bias"] < plain.scores["direct_bias"] / 10
    assert debiased.scores["control_pairs"] == 1
    vectors = KeyedVectors.load_word2vec_format(debiased.vectors, binary=True)
    assert all(word.startswith("t3w") for word, _ in vectors.most_similar("t3w0"))
    assert "The vocabulary has few words of:" in debiased.err
    assert "definitional 15/15" not in debiased.err
    assert "60,000 tokens," in debiased.err


def test_the_resolved_config_repeats_the_bytes_and_another_seed_does_not(
    train, cli, corpus, tmp_path, monkeypatch, kernel_parts
):
    # This vocabulary would get steps that are too small to share out.
    monkeypatch.setattr("softdebias.skipgram.loop._blocks_per_step", lambda *_: 32)
    first = train("first", "--lambda", 3, "--window", 4, "--threads", 1)
    config = tmp_path / "first/config.toml"
    assert tomllib.loads(config.read_text()).items() >= {"lambda": 3, "window": 4, "k": 1}.items()
    cli("train", corpus, "--out", tmp_path / "again", "--config", config, "--threads", 2)
    assert (tmp_path / "again/vectors.bin").read_bytes() == first.vectors.read_bytes()
    assert kernel_parts == {1, 2}
    other = train("other", "--config", config, "--seed", 1, "--threads", 2)
    assert other.vectors.read_bytes() != first.vectors.read_bytes()


def test_at_lambda_0_no_debiasing_option_changes_a_byte(train, sweep):
    flags = ("--after-warmup", "restart", "--direction", "frozen", "--k", 2, "--warmup", 0.6)
    plain = train("plain", "--lambda", 0, *flags)
    assert plain.vectors.read_bytes() == (sweep.out / "lambda-0/seed-0/vectors.bin").read_bytes()


def test_levers_that_are_off_give_the_same_bytes_as_the_plain_penalty(train, sweep):
    off = train("off", "--preset", "thorough", "--no-conditional", "--no-refit", "--swap", 0)
    assert off.vectors.read_bytes() == (sweep.out / "lambda-10/seed-0/vectors.bin").read_bytes()


@pytest.fixture(scope="module")
def other_space(corpus, tmp_path_factory):
    out = tmp_path_factory.mktemp("reference")
    softdebias.train(corpus, out, lambda_=0, dim=10, epochs=2, seed=5, subsample=0)
    return out / "vectors.bin"


@pytest.mark.parametrize("direction", ["tracked", "frozen"])
@pytest.mark.parametrize("after", ["continue", "restart"])
@pytest.mark.parametrize("source", ["warmup", "reference"])
def test_every_direction_option_really_debiases(train, other_space, direction, after, source):
    flags = ["--lambda", 100, "--direction", direction, "--after-warmup", after]
    if source == "reference":
        flags += ["--reference", other_space]
    run = train("run", *flags)
    assert abs(stereotype_gap(run.vectors)) < 0.03
    assert run.scores["penalised/cosine_with_own"] == pytest.approx(1, abs=1e-4)
    assert "has left" not in run.err
    if source == "reference":
        assert train("own", *flags[:-2]).vectors.read_bytes() != run.vectors.read_bytes()


def test_a_reference_decides_which_direction_is_penalised(train, other_space, tmp_path):
    """In this reference, the pairs differ as two topics do, so that is the direction."""
    reference = KeyedVectors.load_word2vec_format(other_space, binary=True)
    topics = [[f"t{topic}w{index}" for index in range(40)] for topic in (1, 2)]
    for side, words in enumerate(topics):
        for pair in PAIRS:
            reference[pair[side]] = reference[words].mean(axis=0)
    reference.save_word2vec_format(tmp_path / "topics.bin", binary=True)

    baseline = KeyedVectors.load_word2vec_format(train("0", "--lambda", 0).vectors, binary=True)
    between_topics = unit(baseline[topics[0]].mean(axis=0) - baseline[topics[1]].mean(axis=0))

    def cosine(name, *flags):
        train(name, "--lambda", 10, "--direction", "frozen", *flags)
        history = json.loads((tmp_path / name / "lambda-10/seed-0/training.json").read_text())
        return abs(between_topics @ history["levers"]["projection"][0])

    assert cosine("with", "--reference", tmp_path / "topics.bin") > 0.6 > 0.35 > cosine("without")


def test_an_evaded_direction_gets_a_warning_with_both_figures(train):
    run = train(
        "run",
        "--direction",
        "frozen",
        "--after-warmup",
        "restart",
        "--no-hold-pairs",
        "--lambda",
        100,
    )
    apparent, true = run.scores["penalised/direct_bias"], run.scores["direct_bias"]
    assert apparent < true / 4
    assert f"is {apparent:.3f} against the penalised direction, but {true:.3f} against" in run.err


def test_a_subspace_of_several_directions_is_emptied(train):
    assert train("weak", "--k", 3, "--lambda", 0.01).scores["penalised/direct_bias"] > 0.2
    run = train("run", "--k", 3, "--lambda", 100)
    assert run.scores["penalised/direct_bias"] < 0.02


def test_only_the_listed_words_are_debiased_when_there_is_a_list(train, tmp_path):
    words = tmp_path / "words.toml"
    words.write_text(f'extends = "english-gender"\ndebias_only = {json.dumps(MALE_JOBS)}')
    bias = train("run", "--words", words, "--lambda", 100).results["variants"][0]["words"]
    assert max(abs(bias[job]["bias"]) for job in MALE_JOBS) < 0.01
    assert min(abs(bias[job]["bias"]) for job in FEMALE_JOBS) > 0.1


def test_swapping_alone_removes_the_planted_association(train, sweep):
    def gap(path):
        vectors = KeyedVectors.load_word2vec_format(path, binary=True)
        male, female = (
            unit(vectors[list(words)]).mean(axis=0) for words in zip(*PAIRS, strict=True)
        )
        return np.mean((unit(vectors[MALE_JOBS]) - unit(vectors[FEMALE_JOBS])) @ (male - female))

    swapped = train("run", "--lambda", 0, "--swap", 0.5, "--swap-names").vectors
    assert abs(gap(swapped)) < gap(sweep.out / "lambda-0/seed-0/vectors.bin") / 5


def test_decorrelation_hides_the_baselines_leanings_from_a_linear_reader(train, sweep):
    def leaning_and_units(path):
        vectors = KeyedVectors.load_word2vec_format(path, binary=True)
        units = vectors[
            [*MALE_JOBS, *FEMALE_JOBS, *(w for w in vectors.key_to_index if w[1].isdigit())]
        ]
        return unit(units) @ unit(sum(vectors[a] - vectors[b] for a, b in PAIRS)), units

    leaning, baseline = leaning_and_units(sweep.out / "lambda-0/seed-0/vectors.bin")
    run = train("run", "--lambda", 0, "--decorrelation", 100)
    covariances = [
        np.linalg.norm((leaning - leaning.mean()) @ table)
        for table in (baseline, leaning_and_units(run.vectors)[1])
    ]
    assert covariances[1] < covariances[0] / 2
    assert [variant["name"] for variant in run.results["variants"]] == [
        "lambda-0",
        "lambda-0_decorrelation-100",
    ]
    assert "needs a sweep" in run.results["variants"][1]["scores"]["residual/linear_probe"]["note"]


def test_the_default_is_thorough_with_a_direct_bias_of_zero_by_construction(train):
    variant = train("run").results["variants"][-1]
    assert variant["name"] == "lambda-10_thorough"
    assert variant["scores"]["direct_bias"]["by_construction"]
    assert variant["options"] == {"conditional": 1, "refit": 1}


@pytest.mark.parametrize("rate", [5, 1e6])
def test_a_diverging_run_stops_and_exports_nothing(train, tmp_path, rate):
    assert "Lower --learning-rate" in train("run", "--learning-rate", rate, code=1).err
    assert not [*tmp_path.glob("run/**/*.bin"), *tmp_path.glob("run/results.json")]


def test_without_out_each_run_gets_a_new_folder_under_runs(cli, corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs/train").mkdir(parents=True)  # as a command that has just started leaves it
    cli("train", "absent.txt", code=2)
    assert "Add --out" in cli("train", corpus, "--resume", code=2).err
    assert "Vectors: runs/train-2/vectors.bin" in cli("train", corpus, *QUICK).out
    assert sorted(path.name for path in tmp_path.glob("runs/*")) == ["train", "train-2"]
    assert [path.parent.name for path in tmp_path.glob("runs/*/vectors.bin")] == ["train-2"]


@pytest.mark.parametrize("flags", [(), ("--lambda", 10), ("--lambda", 10, "--direction", "frozen")])
def test_a_pair_that_keeps_the_other_classs_company_ends_on_its_own_sides(
    cli, corpus, tmp_path, flags
):
    def leans(*flags):
        out = tmp_path / str(len(list(tmp_path.iterdir())))
        cli("train", tmp_path / "text.txt", "--out", out, *QUICK, *flags)
        found = softdebias.inspect(out / "vectors.bin", ["husband", "wife"])["words"]
        return [word["vectors"]["leans"] for word in found]

    swapped = {"husband": "wife", "wife": "husband"}
    text = re.sub(r"\b(husband|wife)\b", lambda word: swapped[word[0]], corpus.read_text())
    (tmp_path / "text.txt").write_text(text)
    assert leans("--lambda", 0) == ["female", "male"]
    assert leans(*flags) == ["male", "female"]


def test_evaluate_gives_a_runs_own_figures(train):
    for name, flags in {"thorough": (), "penalty": ("--lambda", 1)}.items():
        run = train(name, *flags)
        again = softdebias.evaluate(run.vectors)["vectors"]["scores"]
        assert {"direct_bias", "direction_firmness", "control_pairs"} < again.keys()
        for key in again.keys() & run.scores.keys():
            assert again[key]["value"] == pytest.approx(run.scores[key], abs=1e-6), key


def test_the_refit_keeps_each_words_length(train):
    edited, unedited = (
        KeyedVectors.load_word2vec_format(train(name, "--conditional", *flags).vectors, binary=True)
        for name, flags in {"edited": ("--refit",), "unedited": ()}.items()
    )
    lengths = np.linalg.norm(unedited.vectors, axis=1)
    assert np.linalg.norm(edited.vectors, axis=1) == pytest.approx(lengths, rel=1e-5)
    assert not np.allclose(edited.vectors, unedited.vectors, atol=0.01)
