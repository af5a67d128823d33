"""Making a card's record from the facts of its vectors."""

import shlex
from pathlib import Path, PurePath

from msgspec.structs import replace

from softdebias.config import HUB
from softdebias.config.options import TOKEN_OPTIONS
from softdebias.embedding.credit import weights_in
from softdebias.embedding.embedding import Embedding
from softdebias.errors import printable
from softdebias.experiment.cards.check import Check, joined_command, own_check, scoring_options
from softdebias.experiment.cards.earlier import measured_again
from softdebias.experiment.cards.facts import CardFacts
from softdebias.experiment.cards.measuring import attributes_of, main_scores
from softdebias.experiment.cards.paths import short_name, short_values, without_folders
from softdebias.io.reading import file_sha256
from softdebias.methods.posthoc.table import erases_the_attribute
from softdebias.metrics.firmness import FIRM_DIRECTION, unreliable
from softdebias.metrics.table import TASK, metrics_of
from softdebias.report.describing import kind_of
from softdebias.results import UNTOUCHED, AttributeNames, Card, Source, versions


def card_for(
    path: Path, draft: Path, embedding: Embedding, facts: CardFacts
) -> tuple[Card, list[Check]]:
    """Return the card of the vectors that are bound for `path`, with the checks that it joins.

    `draft` is where they have been written, which may be `path` itself.
    """
    weights = weights_in(draft)
    is_model = draft.is_dir()
    dim = embedding.vectors.shape[1]
    variant = facts.variant
    after = main_scores(variant.scores)
    options = scoring_options(facts, is_model)
    tokens = {key: facts.config[key] for key in TOKEN_OPTIONS if facts.config.get(key)}
    steps = facts.source.earlier if facts.source else []
    earlier = [measured_again(step, path, embedding, {} if is_model else tokens) for step in steps]
    check = own_check(facts, is_model, dim)
    checks = [check, *(one for _, one in earlier if one)] if check else []
    seed = f", seed {variant.seed}" if facts.corpus else ""
    before_name = facts.before_name
    if earlier and before_name == UNTOUCHED:
        before_name = "their source"
    is_model2vec = not embedding.model or embedding.model.tokens.is_model2vec
    warnings = (without_folders(text, [str(path), *facts.paths]) for text in facts.warnings)
    card = Card(
        versions=versions(),
        name=printable(path.name),
        weights=printable(weights.name),
        sha256=file_sha256(weights),
        vocabulary_size=len(embedding.vocabulary),
        dim=dim,
        is_model=is_model,
        attribute=AttributeNames(facts.attribute.name, facts.attribute.classes),
        method=f"The method is {variant.name}{seed}. {kind_of(variant)}",
        command=printable(shlex.join(["softdebias", *facts.command])),
        source=_published(facts.source) if facts.source else None,
        corpus=facts.corpus,
        task=_task(facts) if "task" in facts.config else None,
        before_name=before_name,
        before={key: score for key, score in main_scores(facts.before).items() if key in after},
        after=after,
        limits=_limits(facts),
        check=joined_command(checks, path),
        about_the_check=_about_the_check(facts, check, before_name),
        library="model2vec" if is_model2vec else "sentence-transformers",
        debiased=facts.debiased,
        attribute_of=attributes_of(after, facts.attribute.name, facts.config),
        options=short_values(options),
        earlier=[step for step, _ in earlier],
        warnings=list(dict.fromkeys(warnings)),
    )
    return card, checks


def _published(source: Source) -> Source:
    """Return the source without its folders. It is the base model only if the Hub has it."""
    terms = {key: value for key, value in source.terms.items() if key != "base_model"}
    if source.name.startswith(HUB):
        terms["base_model"] = source.name.removeprefix(HUB)
    return replace(source, name=short_name(source.name), location=None, terms=terms, earlier=[])


def _about_the_check(facts: CardFacts, check: Check | None, before_name: str | None) -> str:
    if check and facts.before:
        return f"The vectors from before ({before_name}) fail it, by their scores on this card."
    if check:
        return (
            "No vectors from before were scored. Its limit on direct bias is far under what even "
            "a random direction gives, so vectors that were not debiased should fail it."
        )
    others = f"those from before ({before_name})" if facts.before else "undebiased ones"
    return (
        "There is no check: no score of a bias that was measured, and can be taken again, tells "
        f"these vectors from {others}."
    )


def _task(facts: CardFacts) -> str:
    """Say what the task tests, and which attribute each of its measures is of."""
    config = facts.config
    texts = PurePath(config["task"]).name
    label = config.get("task_label", "label")
    group = config.get("task_class")
    if config.get("task_kind") != "rank":
        return (
            f"A classifier reads the mean word vector of each text in {texts}, and predicts "
            f"{label}. The gap is how much more often it finds the right {label} for one {group} "
            "than for another."
        )
    sentences = [
        f"A search ranks the texts of {texts} by their cosine with a query for each {label}."
    ]
    if facts.variant.value("task/rank_shift") is not None:
        sentences.append(
            f"The rank shift is how far a text moves when its words for the person's "
            f"{facts.attribute.name} are swapped. Methods are given those words."
        )
    if group and facts.variant.value("task/share_gap") is not None:
        sentences.append(f"The share gap shows whether one {group} is over-represented at the top.")
    return " ".join(sentences)


def _limits(facts: CardFacts) -> list[str]:
    name = facts.attribute.name
    limits = [
        f"The words' bias scores are of {name} alone, and go only as far as the word lists do."
    ]
    if erases_the_attribute(facts.variant):
        limits.append(f"The method erases {name} even from words that should keep it.")
    firmness = facts.variant.value("direction_firmness")
    if firmness is not None and firmness < FIRM_DIRECTION:
        limits.append(f"The {name} direction {unreliable(firmness)}")
    if "task" in facts.config:
        limits.append(
            "The task's scores hold for its texts. Test again on those of your own system."
        )
    else:
        tested = "" if facts.lacks_its_task else "No task was tested. "
        limits.append(f"{tested}Less bias in the vectors need not make a system fairer.")
    for metric in metrics_of(facts.variant.scores, TASK):
        score = facts.variant.scores[metric.key]
        if score.value is None and metric.key.endswith(("/rank_shift", "/impact_ratio")):
            limits.append(f"{metric.title} is undefined: {score.note}.")
    refit = "Whatever was fitted on other vectors, such as an index, must be fitted again."
    return [*limits, *facts.limits, refit]
