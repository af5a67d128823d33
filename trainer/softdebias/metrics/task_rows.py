"""The rows of a task's table, as they stand in its files."""

from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from softdebias.corpus.formats import Reading
from softdebias.corpus.labels import MAX_CLASSES, FieldValues, refuse_markers
from softdebias.corpus.sources import find_files, warn_of_skipped
from softdebias.errors import InputError
from softdebias.io.scratch import scratch_folder
from softdebias.metrics.relevance import FLAG, LIKELY, Judgement, are_relevant, relevance_field
from softdebias.notices import tell
from softdebias.words.vocabulary import Rows

MAX_TEXTS = 1_000_000
MAX_LABELS = 1_000

Mask = NDArray[np.bool_]


class TaskOptions(msgspec.Struct, frozen=True):
    """Holds the fields of `Config` that say how a task is read. Its help explains each."""

    task_kind: str | None
    task_label: str | None
    task_class: str | None
    task_text: str | None
    task_relevance: str | None
    task_queries: str | None
    audit: tuple[str, ...]
    missing: tuple[str, ...] | None
    encoding: str | None


class TaskRows(NamedTuple):
    """Holds each row's text, and the numbers of its label and its class, with 0 for none."""

    texts: list[str]
    of_labels: Rows
    of_classes: Rows
    relevant: Mask | None  # None if the table has no relevance column
    labels: FieldValues
    classes: FieldValues | None


def read_rows(path: Path, options: TaskOptions) -> TaskRows:
    """Read every row of a task's files, and say how they were read."""
    if options.audit and options.task_kind != "rank":
        raise InputError("--audit", "this tests a search. Add --task-kind rank.")
    labels = _field("--task-label", options.task_label, MAX_LABELS, options)
    classes = _class_field(options)
    read = [labels, classes] if classes else [labels]
    reading = _reading(read, options)
    texts: list[str] = []
    numbers = []
    judged: dict[int, Judgement] = {}
    with scratch_folder() as scratch:
        files = find_files([str(path)], scratch, reading.skipped, lambda _: False)
        for name, record in (each for file in files for each in reading.records(file)):
            label = labels.number(record.others[0], name, record.line)
            group = classes.number(record.others[1], name, record.line) if classes else 0
            numbers.append((label, group))
            named = options.task_relevance
            extras = {named: record.others[-1]} if named else record.extras
            if label and (reading.extra_fields or named):
                judged[len(texts)] = Judgement(name, record.line, extras or {})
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
    relevant = _relevant(judged, len(texts), path, options.task_relevance)
    return TaskRows(texts, of_labels, of_classes, relevant, labels, classes)


def _reading(read: list[FieldValues], options: TaskOptions) -> Reading:
    """Return a reader of these fields and, for a search, of any that may give the relevance."""
    is_search = options.task_kind == "rank"
    for flag, value in (("--task-queries", options.task_queries), (FLAG, options.task_relevance)):
        if value and not is_search:
            raise InputError(flag, "this does nothing alone. Add --task-kind rank.")
    fields = {values.flag: values.field for values in read}
    if options.task_relevance:
        for flag, name in fields.items():
            if name.casefold() == options.task_relevance.casefold():
                raise InputError(FLAG, f"this must be another field than {flag}.")
        fields[FLAG] = options.task_relevance
    extra = LIKELY if is_search and options.task_relevance is None else None
    return Reading(options.encoding or "utf-8", options.task_text, fields, "--task-text", extra)


def _relevant(
    judged: dict[int, Judgement], count: int, path: Path, named: str | None
) -> Mask | None:
    """Return which of all rows are right answers, or None if no field says so."""
    names = dict.fromkeys(name for row in judged.values() for name in row.values)
    mend = f"Name the field that gives it with {FLAG}, or add `{FLAG} ''` if none does."
    field = named or relevance_field(names, path, mend)
    if not field:
        return None
    relevant = np.zeros(count, bool)
    relevant[list(judged)] = are_relevant(list(judged.values()), field, path)
    return relevant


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
    if options.audit:
        return None
    other = ", or test the search with --audit" if options.task_kind == "rank" else ""
    raise InputError("--task", f"this needs --task-class, the name of a field. Add it{other}.")
