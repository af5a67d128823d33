"""A task's texts beside their twins, in which the person is of another class."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from softdebias.attribute.rewriting import Rewriter
from softdebias.attribute.wordset import WordSet
from softdebias.geometry import Matrix
from softdebias.metrics.encoded_texts import AnyEncoder, EncodedTexts
from softdebias.metrics.task_texts import TaskTexts
from softdebias.results import AttributeNames, undefined
from softdebias.words.vocabulary import Rows

# A field that has another name is still the word set's attribute if the two agree this often.
SAME_ATTRIBUTE = 0.9


@dataclass(frozen=True)
class Rewritten:
    """Those of a task's texts that a rewriting changes, as they then read."""

    rows: Rows
    texts: EncodedTexts

    @staticmethod
    def of(originals: list[str], rewritten: list[str]) -> "Rewritten":
        """Keep the texts that differ from their originals."""
        rows = [row for row, text in enumerate(rewritten) if text != originals[row]]
        return Rewritten(np.array(rows, np.intp), EncodedTexts([rewritten[row] for row in rows]))

    def vectors(self, encoder: AnyEncoder, originals: Matrix) -> Matrix:
        """Return the vectors of all texts after the rewriting, given those before it."""
        vectors = originals.copy()
        done = 0
        for part in self.texts.in_parts(encoder):
            vectors[self.rows[done : done + len(part)]] = part
            done += len(part)
        return vectors


class Twins:
    """The twins and namesakes of a task's texts. They test only the word set's own attribute."""

    def __init__(self, task: TaskTexts, wordset: WordSet) -> None:
        self.attribute = AttributeNames.of(wordset)
        sides, twins, namesakes = zip(*map(Rewriter(wordset).rewritten, task.texts), strict=True)
        self.sides = np.array([-1 if side is None else side for side in sides])  # by text
        self.lacking = None  # or else the score that says why there are no twins
        name = self.attribute.name
        if (self.sides < 0).all():
            reason = f"the texts have no pronoun, title or first name that shows {name}"
            self.lacking = undefined(reason)
        elif not self._is_the_class_of(task):
            self.lacking = undefined(f"twins change {name}, and the class is {task.class_field}")
        self.swapped = Rewritten.of(task.texts, [] if self.lacking else list(twins))
        self.renamed = Rewritten.of(task.texts, [] if self.lacking else list(namesakes))

    def _is_the_class_of(self, task: TaskTexts) -> bool:
        """Return whether the task's class is this attribute, by its name or by the texts' words."""
        if not task.class_field or task.class_field.casefold() == self.attribute.name.casefold():
            return True
        shown = self.sides >= 0
        counts = np.zeros((len(task.class_names), len(self.attribute.classes)))
        np.add.at(counts, (task.classes[shown], self.sides[shown]), 1)
        matched = linear_sum_assignment(counts, maximize=True)
        # Each class must agree by itself, or two fields that are both lopsided would pass.
        agreement = counts[matched] / np.maximum(1, counts.sum(axis=1)[matched[0]])
        return bool(min(agreement.mean(), counts[matched].sum() / shown.sum()) >= SAME_ATTRIBUTE)
