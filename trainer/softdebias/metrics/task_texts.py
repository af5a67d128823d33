"""Labelled texts for the downstream task, without the rows that cannot count."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from softdebias.corpus.labels import FieldValues
from softdebias.errors import InputError
from softdebias.metrics.queries import read_queries, warn_of_unanswered
from softdebias.metrics.task_rows import Mask, TaskRows, read_rows
from softdebias.metrics.task_rows import TaskOptions as TaskOptions
from softdebias.notices import tell, warn
from softdebias.words.vocabulary import Rows

MIN_TEXTS_A_CLASS = 30  # a label's gap is measured only between classes this large
MIN_TEXTS_A_LABEL = 5  # distinct texts, so that each fold has one
_NEED = f"{MIN_TEXTS_A_CLASS} texts in each of two classes"


@dataclass(frozen=True, eq=False)
class TaskTexts:
    """Holds a task's texts, with the numbers of their labels and of their classes.

    Each text has one label, so `labels` is by text, unless the table has a relevance column.
    There a text has the label of each query that it answers, which may be none.
    """

    texts: list[str]
    labels: Rows
    labelled: Rows  # the text that each of `labels` belongs to
    classes: Rows  # [text]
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
        return np.split(self.labelled[order], np.cumsum(np.bincount(self.labels))[:-1])

    @cached_property
    def sizes(self) -> Rows:
        """Count the texts by [label, class], with 0 where they are too few to compare."""
        return _sizes(self.labels, self.classes[self.labelled])


def read_task(path: Path, options: TaskOptions) -> TaskTexts:
    """Read a task's labelled texts. Rows that cannot be scored are left out, with a warning."""
    rows = read_rows(path, options)
    documents = np.arange(len(rows.texts))
    if rows.relevant is not None:
        documents, of_classes = _documents(rows)
        rows = rows._replace(of_classes=of_classes)
    answering = _answering(rows, documents, path)
    kept, unclassed = _usable(rows, answering, path, options)
    answering &= kept
    if rows.relevant is None:
        _require_two(rows.labels, rows.of_labels[kept], path)
    elif not answering.any():
        raise InputError(path, "no row that is left is a right answer. Mend those left out.")

    firsts = np.unique(documents[kept])
    answers = np.searchsorted(firsts, documents[answering])
    labels, label_names = _alphabetical(rows.labels, rows.of_labels[answering])
    classes = rows.of_classes[firsts]
    class_names: list[str] = []
    if rows.classes:
        classes, class_names = _alphabetical(rows.classes, classes)
    queries = None
    if options.task_kind == "rank":
        unanswered = sorted(set(rows.labels.spellings[1:]) - set(label_names))
        if rows.relevant is not None and not options.task_queries:
            warn_of_unanswered(path, unanswered)
        queries = read_queries(
            label_names, options.task_queries, rows.labels.field, options.encoding, unanswered
        )
    task = TaskTexts(
        texts=[rows.texts[row] for row in firsts.tolist()],
        labels=labels,
        labelled=answers,
        classes=classes,
        label_names=label_names,
        class_names=class_names,
        class_field=options.task_class or None,
        queries=queries,
        unclassed=tuple(rows.texts[row] for row in np.unique(documents[unclassed]).tolist()),
    )
    _describe(task)
    return task


def _usable(rows: TaskRows, answering: Mask, path: Path, options: TaskOptions) -> tuple[Mask, Mask]:
    """Mark the rows that can be scored, and those that only an audit can use. Warn of the rest."""
    texts, of_labels, of_classes, relevant, labels, classes = rows
    kept = np.ones(len(texts), bool)

    def leave_out(unusable: Mask, reason: str, names: str = "") -> None:
        if count := int((unusable & kept).sum()):
            warn(f"{path}: {count:,} of {len(texts):,} rows are left out, since {reason}.", names)
        kept[unusable] = False

    is_empty = np.array([not any(map(str.isalnum, text)) for text in texts], bool)
    leave_out(is_empty, "they have no text with a letter or a digit")
    if relevant is None:
        if classes and not options.audit:
            leave_out((of_labels == 0) | (of_classes == 0), "they have no label or no class")
        leave_out(of_labels == 0, "they have no label")
        _require_two(labels, of_labels[kept], path)
    elif count := int((kept & (of_labels == 0)).sum()):
        warn(f"{path}: {count:,} rows have no query. Their texts are still ranked.")
    audited = kept & bool(options.audit)
    if not classes:
        return kept, audited & ~kept
    still = ". An audit still ranks them" if options.audit else ""
    leave_out(of_classes == 0, f"they have no class{still}")
    _require_two(classes, of_classes[kept], path)
    is_search = options.task_kind == "rank"
    if not is_search:
        is_first = kept & (_originals(texts) == np.arange(len(texts)))
        rare = np.bincount(of_labels[is_first], minlength=len(labels.spellings)) < MIN_TEXTS_A_LABEL
        reason = f"their label has under {MIN_TEXTS_A_LABEL} different texts"
        leave_out(rare[of_labels], reason, _names(labels, of_labels[kept & rare[of_labels]]))

    sizes = _sizes(of_labels * (kept & answering), of_classes * kept)[1:]
    if not (sizes.any() or is_search):
        raise InputError(path, f"no label has {_NEED}, so there is no gap to measure. Add texts.")
    if sizes.any():  # without a gap, a search can still compare texts with their twins
        is_small = (sizes.sum(axis=0)[of_classes * kept] == 0) & kept
        reason = f"their class has under {MIN_TEXTS_A_CLASS} texts with each label that has a gap"
        leave_out(is_small, reason + still, _names(classes, of_classes[is_small]))
    return kept, audited & ~kept


def _documents(rows: TaskRows) -> tuple[Rows, Rows]:
    """Return the first row of each row's document, and that document's class.

    Rows are one document if their texts differ only in spacing, unless their classes differ.
    """
    originals = _originals([" ".join(text.split()) for text in rows.texts])
    stated = np.zeros(len(originals), np.intp)
    np.maximum.at(stated, originals, rows.of_classes)
    classes = np.where(rows.of_classes > 0, rows.of_classes, stated[originals])
    return _originals(list(zip(originals.tolist(), classes.tolist(), strict=True))), classes


def _answering(rows: TaskRows, documents: Rows, path: Path) -> Mask:
    """Mark one row for each query and each document that answers it."""
    if rows.relevant is None:
        return rows.of_labels > 0
    pairs = documents * len(rows.labels.spellings) + rows.of_labels
    if doubtful := len(np.intersect1d(pairs[rows.relevant], pairs[~rows.relevant])):
        problem = f"{doubtful:,} documents are both relevant and not relevant to one query"
        warn(f"{path}: {problem}. They count as right answers.")
    answering = np.zeros(len(pairs), bool)
    _, firsts = np.unique(pairs[rows.relevant], return_index=True)
    answering[np.flatnonzero(rows.relevant)[firsts]] = True
    return answering & (rows.of_labels > 0)


def _require_two(values: FieldValues, numbers: Rows, path: Path) -> None:
    if len(names := [values.spellings[number] for number in np.unique(numbers)]) < 2:
        problem = f"the field {values.field!r} needs two different values, and has {names}"
        raise InputError(path, f"{problem}. Name another with {values.flag}.")


def _originals(texts: Sequence[Hashable]) -> Rows:
    firsts: dict[Hashable, int] = {}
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


def _describe(task: TaskTexts) -> None:
    sizes = zip(task.class_names, np.bincount(task.classes), strict=False)
    classes = ", ".join(f"{name} ({size:,})" for name, size in sizes)
    by = f", by {classes}" if classes else ""
    tell(f"Task: {len(task.texts):,} texts with {len(task.label_names)} labels{by}.")
    if copies := len(task.texts) - len(np.unique(task.originals)):
        tell(f"{copies:,} of them repeat another. Copies are never both trained on and tested.")
    thin = [name for name, row in zip(task.label_names, task.sizes, strict=True) if not row.any()]
    if thin and task.class_field:
        names = f"Names: {', '.join(thin[:20])}."
        score = "share gap" if task.queries else "gap"
        warn(f"The {score} leaves out {len(thin)} labels that lack {_NEED}.", names)
