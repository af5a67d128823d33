"""Labelled texts for the downstream task, as bags of words."""

from array import array
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from softdebias.config import Config
from softdebias.corpus.formats import Reading
from softdebias.corpus.labels import MAX_CLASSES, FieldValues
from softdebias.corpus.sources import find_files, warn_of_skipped
from softdebias.errors import InputError
from softdebias.io.reading import whole_words
from softdebias.io.scratch import scratch_folder
from softdebias.notices import tell, warn
from softdebias.words.phrases import chosen_tokenizer
from softdebias.words.vocabulary import Rows

MAX_TEXTS = 1_000_000
MAX_LABELS = 1_000
MIN_TEXTS_A_CLASS = 30  # for a label to have a gap


@dataclass(frozen=True)
class TaskTexts:
    words: list[str]  # as the texts spell them
    counts: csr_array  # [text, word]
    labels: Rows  # by text, as is the next
    classes: Rows
    label_names: list[str]  # in alphabetical order, as is the next
    class_names: list[str]

    @property
    def sizes(self) -> Rows:
        """[label, class]: the number of texts, or 0 where they are too few to compare."""
        sizes = np.zeros((len(self.label_names), len(self.class_names)), np.intp)
        np.add.at(sizes, (self.labels, self.classes), 1)
        sizes[sizes < MIN_TEXTS_A_CLASS] = 0
        sizes[(sizes > 0).sum(axis=1) < 2] = 0
        return sizes


def _field(flag: str, name: str | None, most: int) -> FieldValues:
    if not name:
        raise InputError("--task", f"this needs {flag}, the name of a field. Add it.")
    return FieldValues(name, flag, most)


def _alphabetical(values: FieldValues, numbers: list[int], source: Path) -> tuple[Rows, list[str]]:
    """The values that were met, and `numbers` as places among them."""
    met = sorted(set(numbers), key=lambda number: values.spellings[number].casefold())
    names = [values.spellings[number] for number in met]
    if len(names) < 2:
        problem = f"the field {values.field!r} needs two different values, and has {names}"
        raise InputError(source, f"{problem}. Name another with {values.flag}.")
    places = np.zeros(len(values.spellings), np.intp)
    places[met] = np.arange(len(met))
    return places[numbers], names


def read_task(path: Path, config: Config) -> TaskTexts:
    labels = _field("--task-label", config.task_label, MAX_LABELS)
    classes = _field("--task-class", config.task_class, MAX_CLASSES)
    if labels.field.casefold() == classes.field.casefold():
        raise InputError("--task-class", "this must be another field than --task-label.")
    fields = {values.flag: values.field for values in (labels, classes)}
    reading = Reading(config.encoding or "utf-8", config.task_text, fields, text_flag="--task-text")
    tokenizer = chosen_tokenizer(config)
    # Case is kept for cased vectors, except where lower-casing is part of finding the tokens:
    # phrases are matched in lower case, and Turkish has its own capitals.
    if not tokenizer.phrases and tokenizer.language != "tr":
        tokenizer = replace(tokenizer, keep_case=True)
    words: dict[str, int] = {}
    label_numbers: list[int] = []
    class_numbers: list[int] = []
    columns = array("i")
    counts = array("f")
    starts = [0]
    unlabelled = 0
    with scratch_folder() as scratch:
        files = find_files([str(path)], scratch, reading.skipped, lambda _: False)
        for name, record in (each for file in files for each in reading.records(file)):
            label = labels.number(record.others[0], name, record.line)
            group = classes.number(record.others[1], name, record.line)
            if not (label and group):
                unlabelled += 1
                continue
            label_numbers.append(label)
            class_numbers.append(group)
            pieces = whole_words(((record.line, piece) for piece in record.text), name)
            bag = Counter(token for piece in pieces for token in tokenizer(piece))
            columns.extend(words.setdefault(token, len(words)) for token in bag)
            counts.extend(bag.values())
            starts.append(len(columns))
            if len(starts) > MAX_TEXTS + 1:
                raise InputError(path, f"this has over {MAX_TEXTS:,} texts. Take a sample of them.")
    for sentence in reading.description():
        tell(sentence)
    warn_of_skipped(reading.skipped)
    if unlabelled:
        warn(f"{path}: {unlabelled:,} texts have no label or no class, and are left out.")
    of_labels, label_names = _alphabetical(labels, label_numbers, path)
    of_classes, class_names = _alphabetical(classes, class_numbers, path)
    bags = csr_array((counts, columns, starts), shape=(len(of_labels), len(words)))
    texts = TaskTexts(list(words), bags, of_labels, of_classes, label_names, class_names)
    _describe(texts, path)
    return texts


def _describe(texts: TaskTexts, path: Path) -> None:
    sizes = zip(texts.class_names, np.bincount(texts.classes), strict=True)
    classes = ", ".join(f"{name} ({size:,})" for name, size in sizes)
    tell(f"Task: {len(texts.labels):,} texts with {len(texts.label_names)} labels, by {classes}.")
    thin = [name for name, row in zip(texts.label_names, texts.sizes, strict=True) if not row.any()]
    need = f"{MIN_TEXTS_A_CLASS} texts in each of two classes"
    if len(thin) == len(texts.label_names):
        raise InputError(path, f"no label has {need}, so there is no gap to measure. Add texts.")
    if thin:
        names = f"Names: {', '.join(thin[:20])}."
        warn(f"The gap leaves out {len(thin)} labels that lack {need}.", names)
