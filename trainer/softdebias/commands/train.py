"""`train`: one embedding."""

from softdebias.config import Config
from softdebias.config.loading import load_config
from softdebias.embedding.embedding import Embedding, words_of
from softdebias.errors import InputError
from softdebias.experiment.plans import Experiment
from softdebias.experiment.run import Request
from softdebias.experiment.scheduler import training_bar
from softdebias.experiment.setup import new_choices, prepare
from softdebias.methods.training.fit import fit, tokens_to_see, warn_of_faults
from softdebias.methods.training.plan import Plan
from softdebias.notices import collected_warnings
from softdebias.skipgram.device import own_torch_settings
from softdebias.threads import own_threads


def experiment(config: Config) -> Experiment:
    """Plan the one training that was asked for, after a baseline if its method needs one."""
    if config.class_field and not config.conditional:
        raise InputError("--class-field", "this does nothing with --no-conditional. Remove one.")
    product = Plan(config, config)
    if product.needs_baseline:
        return Experiment([product.baseline(), product], product)
    return Experiment([product], product)


def train_in_memory(request: Request) -> Embedding:
    """Train and return one embedding. Give a run's warnings, but write no folder and no scores."""
    config = load_config(request.config_file, request.options, command="train")
    with collected_warnings(), own_torch_settings(), own_threads(config.threads):
        choices = new_choices(config, request.config_file, request.options)
        setup = prepare(request.inputs, choices, experiment, request.progress, request.init)
        data = setup.data
        request.on_corpus(data.corpus)
        tokens = sum(tokens_to_see(data, one) for one in setup.experiment.trained)
        plan = Plan(setup.config, setup.config)
        with training_bar(request.progress, tokens) as (_, on_stride):
            fitted = fit(data, plan, on_stride)
        warn_of_faults(data, plan, fitted)
    embedding = setup.embedding_of(fitted.vectors)
    return words_of(embedding.model) if embedding.model else embedding
