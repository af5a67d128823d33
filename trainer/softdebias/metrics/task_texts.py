"""Labelled texts for the downstream task, without the rows that cannot count."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from softdebias.corpus.formats import Reading
from softdebias.corpus.labels import MAX_CLASSES, FieldValues, refuse_markers
from softdebias.corpus.sources import find_files, warn_of_skipped
from softdebias.errors import InputError
from softdebias.io.scratch import scratch_folder
from softdebias.metrics.queries import read_queries
from softdebias.notices import tell, warn
from softdebias.words.vocabulary import Rows

MAX_TEXTS = 1_000_000
MAX_LABELS = 1_000
MIN_TEXTS_A_CLASS = 30  # a label's gap is measured only between classes this large
MIN_TEXTS_A_LABEL = 5  # distinct texts, so that each fold has one

Mask = NDArray[np.bool_]


class TaskOptions(msgspec.Struct, frozen=True):
    """Holds the fields of `Config` that say how a task is read. Its help explains each."""

    task_kind: str | None
    task_label: str | None
    task_class: str | None
    task_text: str | None
    task_queries: str | None
    audit: tuple[str, ...]
    missing: tuple[str, ...] | None
    encoding: str | None


@dataclass(frozen=True, eq=False)
class TaskTexts:
    """Holds a task's texts, each with the number of its label and of its class."""

    texts: list[str]
    labels: Rows  # [text], as is the next
    classes: Rows
    label_names: list[str]  # in alphabetical order, as is the next
    class_names: list[str]  # empty for an audit that has no class field
    class_field: str | None
    queries: dict[str, int] | None = None  # for a search: each with its label
    unclassed: tuple[str, ...] = ()  # the texts that were left out only for their class

    @property
    def audit_texts(self) -> list[str]:
        """Return the texts for an audit, which needs no class and so loses no row for it."""
        return [*self.texts, *self.unclassed]

    @cached_property
    def originals(self) -> Rows:
        """Return the index of each text's first copy, so that copies can stay in one fold."""
        return _originals(self.texts)

    @cached_property
    def answers(self) -> list[Rows]:
        """Return each label's texts, which are the right answers to its queries."""
        order = np.argsort(self.labels, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.labels))[:-1])

    @cached_property
    def sizes(self) -> Rows:
        """Count the texts by [label, class], with 0 where they are too few to compare."""
        return _sizes(self.labels, self.classes)


def read_task(path: Path, options: TaskOptions) -> TaskTexts:
    """Read a task's labelled texts. Rows that cannot be scored are left out, with a warning."""
    labels = _field("--task-label", options.task_label, MAX_LABELS, options)
    classes = _class_field(options)
    texts, of_labels, of_classes = _read_rows(path, options, labels, classes)
    kept = np.ones(len(texts), bool)

    def leave_out(rows: Mask, reason: str, names: str = "") -> None:
        if count := int((rows & kept).sum()):
            warn(f"{path}: {count:,} of {len(texts):,} rows are left out, since {reason}.", names)
        kept[rows] = False

    is_empty = np.array([not any(map(str.isalnum, text)) for text in texts], bool)
    leave_out(is_empty, "they have no text with a letter or a digit")
    leave_out(of_labels == 0, "they have no label")
    is_labelled = kept.copy()
    still = ". An audit still ranks them" if options.audit else ""
    if classes:
        leave_out(of_classes == 0, f"they have no class{still}")
    _require_two(labels, of_labels[kept], path)
    if classes:
        _require_two(classes, of_classes[kept], path)
    is_search = options.task_kind == "rank"
    if options.task_queries and not is_search:
        raise InputError("--task-queries", "this does nothing alone. Add --task-kind rank.")
    is_first = kept & (_originals(texts) == np.arange(len(texts)))
    rare = np.bincount(of_labels[is_first], minlength=len(labels.spellings)) < MIN_TEXTS_A_LABEL
    reason = f"their label has under {MIN_TEXTS_A_LABEL} different texts"
    if not is_search:
        leave_out(rare[of_labels], reason, _names(labels, of_labels[kept & rare[of_labels]]))

    need = f"{MIN_TEXTS_A_CLASS} texts in each of two classes"
    sizes = _sizes(of_labels * kept, of_classes * kept)[1:]
    if not (sizes.any() or is_search):
        raise InputError(path, f"no label has {need}, so there is no gap to measure. Add texts.")
    is_small = (sizes.sum(axis=0)[of_classes * kept] == 0) & kept
    reason = f"their class has under {MIN_TEXTS_A_CLASS} texts with each label that has a gap"
    if classes and sizes.any():  # without a gap, a search can still compare texts with twins
        leave_out(is_small, reason + still, _names(classes, of_classes[is_small]))

    _require_two(labels, of_labels[kept], path)
    label_numbers, label_names = _alphabetical(labels, of_labels[kept])
    class_numbers = of_classes[kept]
    class_names: list[str] = []
    if classes:
        class_numbers, class_names = _alphabetical(classes, class_numbers)
    unclassed = [texts[row] for row in np.flatnonzero(is_labelled & ~kept).tolist()]
    texts = [texts[row] for row in np.flatnonzero(kept).tolist()]
    queries = None
    if is_search:
        queries = read_queries(label_names, options.task_queries, labels.field, options.encoding)
    task = TaskTexts(
        texts,
        label_numbers,
        class_numbers,
        label_names,
        class_names,
        options.task_class or None,
        queries,
        tuple(unclassed) if options.audit else (),
    )
    _describe(task, need)
    return task


def _read_rows(
    path: Path, options: TaskOptions, labels: FieldValues, classes: FieldValues | None
) -> tuple[list[str], Rows, Rows]:
    read = [labels, classes] if classes else [labels]
    fields = {values.flag: values.field for values in read}
    reading = Reading(
        options.encoding or "utf-8", options.task_text, fields, text_flag="--task-text"
    )
    texts = []
    numbers = []
    with scratch_folder() as scratch:
        files = find_files([str(path)], scratch, reading.skipped, lambda _: False)
        for name, record in (each for file in files for each in reading.records(file)):
            label = labels.number(record.others[0], name, record.line)
            group = classes.number(record.others[1], name, record.line) if classes else 0
            numbers.append((label, group))
            texts.append("".join(record.text).strip())
            if len(texts) > MAX_TEXTS:
                raise InputError(path, f"this has over {MAX_TEXTS:,} texts. Take a sample of them.")
    if options.missing is None:
        refuse_markers(*read)
    of_labels, of_classes = np.array(numbers, np.intp).reshape(-1, 2).T
    sentences = reading.description()
    for values, column in zip(read, (of_labels, of_classes), strict=False):
        column[np.isin(column, values.finish())] = 0
        sentences += values.description()
    for sentence in sentences:
        tell(sentence)
    warn_of_skipped(reading.skipped)
    return texts, of_labels, of_classes


def _field(flag: str, name: str | None, most: int, options: TaskOptions) -> FieldValues:
    if not name:
        raise InputError("--task", f"this needs {flag}, the name of a field. Add it.")
    return FieldValues(name, flag, most, options.missing or ())


def _class_field(options: TaskOptions) -> FieldValues | None:
    """Return the field of the classes. Only an audit of a search can do without one."""
    if options.task_class:
        if options.task_class.casefold() == (options.task_label or "").casefold():
            raise InputError("--task-class", "this must be another field than --task-label.")
        return _field("--task-class", options.task_class, MAX_CLASSES, options)
    if options.task_kind == "rank" and options.audit:
        return None
    if options.audit:
        raise InputError("--audit", "this tests a search. Add --task-kind rank.")
    other = ", or test the search with --audit" if options.task_kind == "rank" else ""
    raise InputError("--task", f"this needs --task-class, the name of a field. Add it{other}.")


def _require_two(values: FieldValues, numbers: Rows, path: Path) -> None:
    if len(names := [values.spellings[number] for number in np.unique(numbers)]) < 2:
        problem = f"the field {values.field!r} needs two different values, and has {names}"
        raise InputError(path, f"{problem}. Name another with {values.flag}.")


def _originals(texts: list[str]) -> Rows:
    firsts: dict[str, int] = {}
    return np.array([firsts.setdefault(text, row) for row, text in enumerate(texts)], np.intp)


def _sizes(labels: Rows, classes: Rows) -> Rows:
    sizes = np.zeros((labels.max() + 1, classes.max() + 1), np.intp)
    np.add.at(sizes, (labels, classes), 1)
    sizes[sizes < MIN_TEXTS_A_CLASS] = 0
    sizes[(sizes > 0).sum(axis=1) < 2] = 0
    return sizes


def _names(values: FieldValues, numbers: Rows) -> str:
    commonest = Counter(numbers.tolist()).most_common(20)
    return f"Names: {', '.join(values.spellings[number] for number, _ in commonest)}."


def _alphabetical(values: FieldValues, numbers: Rows) -> tuple[Rows, list[str]]:
    """Renumber the values that occur in alphabetical order. Return the numbers and the names."""
    met = sorted(set(numbers.tolist()), key=lambda number: values.spellings[number].casefold())
    places = np.zeros(len(values.spellings), np.intp)
    places[met] = np.arange(len(met))
    return places[numbers], [values.spellings[number] for number in met]


def _describe(task: TaskTexts, need: str) -> None:
    sizes = zip(task.class_names, np.bincount(task.classes), strict=False)
    classes = ", ".join(f"{name} ({size:,})" for name, size in sizes)
    by = f", by {classes}" if classes else ""
    tell(f"Task: {len(task.labels):,} texts with {len(task.label_names)} labels{by}.")
    if copies := len(task.texts) - len(np.unique(task.originals)):
        tell(f"{copies:,} of them repeat another. Copies are never both trained on and tested.")
    thin = [name for name, row in zip(task.label_names, task.sizes, strict=True) if not row.any()]
    if thin and task.class_field:
        names = f"Names: {', '.join(thin[:20])}."
        score = "share gap" if task.queries else "gap"
        warn(f"The {score} leaves out {len(thin)} labels that lack {need}.", names)
