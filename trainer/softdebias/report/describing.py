"""Describe what a run did and what its variants are, for a reader who knows only word2vec."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from softdebias.config.options import OPTIONS, value_text
from softdebias.methods.posthoc.table import METHODS, OWN_SUMMARY
from softdebias.results import OUTSIDE, AttributeNames, Results, Variant
from softdebias.verdict.variant_runs import rows_of


def attributes(results: Results) -> list[AttributeNames]:
    """Return the attributes whose bias the run set out to reduce.

    They are a field of the corpus's records, the word set's attribute, or both.
    """
    if not (results.class_field and results.corpus):
        return [results.attribute]
    field = AttributeNames(results.class_field, tuple(results.corpus.classes))
    is_same = field.name.casefold() == results.attribute.name.casefold()
    return [field] if is_same or results.is_about_the_field_alone else [field, results.attribute]


def opening(results: Results) -> str:
    """Return the report's first paragraph: what was trained or compared, and for which bias."""
    config = results.config
    corpus = results.corpus
    seeds = max(len(row.runs) for row in rows_of(results.variants))
    inputs = ", ".join(results.inputs[:3]) + (" and more" if results.inputs[3:] else "")
    if corpus:
        dim, epochs = (
            " or ".join(map(str, config.get("vary", {}).get(key, [config[key]])))
            for key in ("dim", "epochs")
        )
        what = (
            f"Word embeddings (word2vec's skip-gram, {dim} dimensions) were trained for {epochs} "
            f"epochs on {inputs}: {corpus.tokens_kept:,} tokens, with {corpus.vocabulary_size:,} "
            "different words."
        )
        what += f" Training started from {config['init']}." if "init" in config else ""
    else:
        what = f"Finished word embeddings were compared with a baseline, {inputs}."
    subjects = (
        f"that of {one.name}, between {', '.join(one.classes[:-1])} and {one.classes[-1]}"
        for one in attributes(results)
    )
    what += f" The bias in question is {', and '.join(subjects)}."
    named = [one.name.casefold() for one in attributes(results)]
    if (field := config.get("task_class")) and field.casefold() not in named:
        what += f" The task measures that of {field}."
    if results.verdict:
        what += " Each variant is one way to reduce it."
    return what + (f" Each was run with {seeds} random seeds." if seeds > 1 else "")


def task_opening(config: Mapping[str, Any]) -> str:
    """Return a paragraph that explains the downstream task and its measure of bias."""
    if config.get("task_kind") == "rank":
        said = (
            f"A search ranks the texts of {PurePath(config['task']).name} by their cosine with a "
            f"query for each {config['task_label']}. The rank shift is how far a text moves when "
            "the word set's pronouns, titles and first names are swapped in it."
        )
        if field := config.get("task_class"):
            said += (
                f" Methods are given those words, so see the share gap by {field} too: it also "
                "shows what the texts are about."
            )
        return said
    return (
        f"A classifier reads the mean word vector of each text in {PurePath(config['task']).name}. "
        f"It predicts {config['task_label']}, and should be fair to {config['task_class']}. The "
        f"gap is how much more often it finds the right {config['task_label']} for one "
        f"{config['task_class']} than for another."
    )


def variant_kinds(results: Results) -> dict[str, list[str]]:
    """Map each description from `kind_of` to the names of the variants that it fits."""
    kinds: dict[str, list[str]] = {}
    for row in rows_of(results.variants):
        kinds.setdefault(kind_of(row.first), []).append(row.name)
    return kinds


def kind_of(variant: Variant) -> str:
    """Describe in a few sentences how a variant was made."""
    if variant.is_baseline:
        sentences = ["The baseline: no debiasing."]
    elif variant.is_encoder:
        sentences = ["A program's own encoder of whole texts, as it is. It has no word scores."]
    elif variant.method == OUTSIDE:
        sentences = [f"The vectors in {PurePath(variant.source or '').name}, as they are."]
    elif variant.is_posthoc:
        methods = (
            METHODS[step.method].summary if step.method in METHODS else OWN_SUMMARY
            for step in variant.steps
        )
        sentences = ["An edit of the finished baseline.", " Then: ".join(methods)]
        if any(step.names for step in variant.steps):
            sentences.append("It also removes the direction between the classes' first names.")
    else:
        penalty = "under a penalty on how far neutral words lean; lambda is its weight"
        if variant.penalty:
            penalty = f"under the user's own penalty, {variant.penalty}; lambda is its weight"
        sentences = [f"Trained {penalty if variant.lambda_ else 'with no penalty'}."]
        sentences += [
            f"With {key}: {OPTIONS[key].help}." for key in variant.options if key in OPTIONS
        ]
    changed = (f"{key} is {value_text(value)}" for key, value in variant.settings.items())
    return " ".join(sentences + [f"Its {change}." for change in changed])
