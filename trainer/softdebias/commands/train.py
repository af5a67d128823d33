"""`train`: one embedding."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from softdebias.config import Config
from softdebias.config.loading import load_config
from softdebias.corpus.sources import Sentences
from softdebias.embedding.embedding import Embedding, words_of
from softdebias.errors import InputError
from softdebias.experiment.plans import Experiment
from softdebias.experiment.scheduler import training_bar
from softdebias.experiment.setup import new_choices, prepare
from softdebias.methods.training.fit import fit, levers_of, tokens_to_see
from softdebias.methods.training.plan import Plan
from softdebias.metrics.direct import direct_bias
from softdebias.metrics.firmness import warn_of_a_weak_direction
from softdebias.metrics.space import Space
from softdebias.notices import collected_warnings
from softdebias.skipgram.device import own_torch_settings, training_threads


def experiment(config: Config) -> Experiment:
    if config.class_field and not config.conditional:
        raise InputError("--class-field", "this does nothing with --no-conditional. Remove one.")
    product = Plan(config, config)
    if product.needs_baseline:
        return Experiment([product.baseline(), product], product)
    return Experiment([product], product)


def train_in_memory(
    inputs: Sequence[str] | Sentences,
    config_file: Path | None,
    options: Mapping[str, object],
    progress: bool,
) -> Embedding:
    """The vectors and the warnings of a run, without its folder and its scores."""
    config = load_config(config_file, options, command="train")
    with collected_warnings(), own_torch_settings():
        setup = prepare(inputs, new_choices(config, config_file, options), experiment, progress)
        data = setup.data
        tokens = sum(tokens_to_see(data, plan) for plan in setup.experiment.trained)
        with training_threads(setup.threads), training_bar(progress, tokens) as (_, on_stride):
            fitted = fit(data, setup.config, on_stride)
        plan = Plan(setup.config, setup.config)
        space = Space(fitted.vectors, data.words)
        scores = {"direct_bias": direct_bias(space, space.basis)}
        warn_of_a_weak_direction(plan.name, space, fitted.history.firmness)
        for lever in levers_of(data, plan, fitted.history).values():
            lever.review(plan.name, space, scores, own_labels=True)
    embedding = setup.embedding_of(fitted.vectors)
    return words_of(embedding.model) if embedding.model else embedding
