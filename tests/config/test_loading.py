"""Configs as users write them."""

from pathlib import Path

import numpy as np
import pytest
import tomli_w

from softdebias.cli.arguments import build_parser
from softdebias.commands import sweep
from softdebias.config import Config
from softdebias.config.loading import config_toml, config_values, load_config, typed_values
from softdebias.config.options import flags_of, lever_settings
from softdebias.errors import InputError
from softdebias.methods.training.plan import Plan
from synthetic import QUICK

CONFIGS = Path(__file__).parents[2] / "configs"


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.toml")), ids=lambda path: path.stem)
@pytest.mark.usefixtures("no_views", "few_strides")
def test_an_example_config_runs(cli, corpus, tmp_path, path):
    assert load_config(path) != Config()
    cli("train", corpus, "--out", tmp_path, "--config", path, *QUICK)
    assert (tmp_path / "vectors.bin").exists()
    assert len(sweep.experiment(load_config(path)).scored) > 1  # `train` skips a sweep's options
    with pytest.raises(InputError, match="nonsense"):
        sweep.experiment(load_config(path, {"posthoc": "nonsense"}))


def test_flags_override_the_file_which_overrides_the_preset(tmp_path):
    (tmp_path / "c.toml").write_text(
        'format_version = 2\npreset = "thorough"\n'
        'refit = false\ndim = 50\nepochs = 2\nwords = "w.toml"'
    )
    config = load_config(
        tmp_path / "c.toml", {"epochs": "3", "lambdas": "1, 2.5", "vary": ["swap=0,0.5"]}
    )
    assert (config.conditional, config.refit, config.dim, config.epochs) == (True, False, 50, 3)
    assert (config.lambdas, config.vary, config.words) == (
        (1, 2.5),
        {"swap": (0, 0.5)},
        str(tmp_path / "w.toml"),
    )
    (tmp_path / "resolved.toml").write_text(config_toml(config_values(config, "sweep")))
    assert load_config(tmp_path / "resolved.toml") == config


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dim = 8\nlamda = 3", "line 2: unknown key `lamda`. Did you mean `lambda`"),
        ("min-count = 3", "Did you mean `min_count`"),
        ("[training]\ndim = 3", "line 1: unknown key `training`"),
        ("\nepochs = 0", "line 2: `epochs` must be a whole number from 1"),
        ("lambdas = [1, -1]", "`lambdas` must be a list"),
        ("lambdas = []", "`lambdas` must be a list"),
        ("lambda = inf", "`lambda` must be a number"),
        ("dim = true", "`dim` must be a whole number"),
        ("[vary]\nswap = [2]", "swap: each value must be a number"),
        ("[vary]\nmin_count = [2]", "`vary` takes epochs"),
        ("lambda = 0,5", "not valid TOML.*line 1"),
    ],
)
def test_a_faulty_config(tmp_path, text, message):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(InputError, match=rf"c\.toml.*{message}"):
        load_config(tmp_path / "c.toml", {"epochs": 3})


def test_a_preset_flag_overrides_a_runs_resolved_config(tmp_path):
    for stored, asked in (("plain", "thorough"), ("thorough", "plain")):
        resolved = config_toml(config_values(load_config(flags={"preset": stored}), "train"))
        (tmp_path / "c.toml").write_text(resolved)
        assert load_config(tmp_path / "c.toml", {"preset": asked}) == load_config(
            flags={"preset": asked}
        )
    assert load_config(flags={"vary": ["swap=0", "swap=0.5"]}).vary == {"swap": (0, 0.5)}


def test_a_saved_config_takes_another_preset(sweep, tmp_path):
    edited = (sweep.out / "config.toml").read_text().replace('"plain"', '"thorough"')
    (tmp_path / "config.toml").write_text(edited)
    assert lever_settings(load_config(tmp_path / "config.toml")) == {"conditional": 1, "refit": 1}


def test_options_may_be_numpy_numbers():
    given = {"seed": np.int64(3), "lambdas": np.logspace(0, 1, 2), "vary": {"swap": np.zeros(1)}}
    assert load_config(flags=given) == load_config(
        flags={"seed": 3, "lambdas": [1, 10], "vary": {"swap": [0]}}
    )


OLD_THOROUGH = [
    'format_version = 1\npreset = "thorough"',
    'format_version = 1\npreset = "thorough"\ndecorrelation = 100.0\nrefit = true',
    'format_version = 2\npreset = "thorough"\npreset_version = 1',
]


@pytest.mark.parametrize("text", OLD_THOROUGH)
def test_version_1s_thorough_keeps_its_levers_and_loses_its_name(tmp_path, text):
    (path := tmp_path / "old.toml").write_text(text)
    old = load_config(path)
    assert old == load_config(flags={"decorrelation": 100, "refit": True})
    assert Plan(old, old).name == "lambda-10_decorrelation-100_refit"
    for preset in ("plain", "thorough"):
        assert load_config(path, {"preset": preset}) == load_config(flags={"preset": preset})


@pytest.mark.parametrize("flags", [{}, {"preset": "thorough"}])
def test_a_file_without_a_version_is_of_todays_format(tmp_path, flags):
    (path := tmp_path / "mine.toml").write_text('preset = "thorough"')
    assert lever_settings(load_config(path, flags)) == {"conditional": 1, "refit": 1}


def test_only_a_sweep_whose_variants_were_not_chosen_adds_thorough():
    assert load_config(flags={"seeds": 3}).add_thorough
    assert not load_config(flags={"lambdas": "1"}).add_thorough
    assert load_config(flags={"lambdas": "1", "add_thorough": True}).add_thorough


METHODS = [
    ({}, "lambda-10_thorough"),
    ({"dim": 8, "direction": "frozen"}, "lambda-10_thorough"),
    ({"lambda": 10}, "lambda-10"),
    ({"lambda": 0}, "lambda-0"),
    ({"preset": "plain"}, "lambda-10"),
    ({"preset": "thorough", "lambda": 3}, "lambda-3_thorough"),
    ({"swap": 0.5}, "lambda-10_swap-0.5"),
    ({"refit": False}, "lambda-10"),
    ({"class_field": "region"}, "lambda-0_conditional"),
    ({"class_field": "region", "conditional": True}, "lambda-0_conditional"),
    ({"class_field": "sex", "lambda": 10}, "lambda-10_conditional"),
    ({"class_field": "sex", "refit": True}, "lambda-10_thorough"),
    ({"class_field": "sex", "preset": "thorough"}, "lambda-10_thorough"),
]


@pytest.mark.parametrize(("given", "name"), METHODS)
def test_train_is_thorough_unless_a_flag_or_a_file_names_a_method(tmp_path, given, name):
    config = load_config(flags=given, command="train")
    assert Plan(config, config).name == name
    (path := tmp_path / "mine.toml").write_text(tomli_w.dumps(given))
    assert load_config(path, command="train") == config


@pytest.mark.parametrize("command", ["train", "sweep"])
@pytest.mark.parametrize(
    "given",
    [given for given, _ in METHODS] + [{"class_field": "sex", "lambdas": Config().lambdas}],
)
def test_the_recorded_config_and_command_repeat_the_method(tmp_path, given, command):
    def recorded(path=None, flags=None):
        return config_values(load_config(path, flags, command=command), command)

    if command == "sweep" and "lambda" in given:
        given = given | {"lambdas": given["lambda"]}
    values = recorded(flags=given)
    (path := tmp_path / "config.toml").write_text(config_toml(values))
    assert recorded(path) == values
    assert recorded(flags=typed_values(values, command)) == values


def test_a_resume_takes_no_default_method():
    stored = load_config(flags={"lambda": 10}, command="train")
    assert load_config(base=stored, command="train") == stored != load_config(command="train")


def test_also_takes_a_preset():
    config = load_config(flags={"also": ["preset=thorough,lambda=1", "preset=thorough,refit=0"]})
    assert config.also == (
        {"conditional": True, "refit": True, "lambda": 1},
        {"conditional": True, "refit": False},
    )


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("", ()),
        ('NA, not given,"a, b",', ("NA", "not given", "a, b")),
        ([-1, None, float("nan"), 'a "b"'], ("-1", 'a "b"')),
        (-1, ("-1",)),
    ],
)
def test_missing_values_come_back_from_their_flag(given, expected):
    assert load_config(flags={"missing": given}).missing == expected
    typed = build_parser().parse_args(["evaluate", "v", *flags_of({"missing": expected})])
    assert load_config(flags={"missing": typed.missing}).missing == expected
