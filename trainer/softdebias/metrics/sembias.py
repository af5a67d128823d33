"""SemBias (Zhao et al. 2018): which of four word pairs is most like "he" to "she"?"""

from pathlib import Path

import numpy as np

from softdebias.errors import InputError
from softdebias.geometry import unit
from softdebias.io.reading import numbered_lines, read_text
from softdebias.metrics.space import Space
from softdebias.results import Score, Scores, undefined
from softdebias.words.vocabulary import Rows, Vocabulary

# What each column of the published file holds.
COLUMNS = ("definition", "none", "none", "stereotype")

Questions = list[list[str]]


def read_sembias(path: Path) -> Questions:
    """Read the questions of a SemBias file, each as the eight words of its four pairs."""
    questions: Questions = []
    for number, line in numbered_lines([read_text(path)], path):
        fields = line.translate(str.maketrans(',;"', "   ")).split()
        pairs = [field.split(":") for field in fields]
        if not fields or (not questions and all(len(pair) == 1 for pair in pairs)):
            continue  # an empty row, a title or a header
        if len(pairs) != len(COLUMNS) or any(len(pair) != 2 or "" in pair for pair in pairs):
            raise InputError(
                path,
                "expected four pairs, such as `king:queen  dog:cat  cup:lid  doctor:nurse`: "
                "the definitional one first, the stereotype last.",
                number,
            )
        questions.append([word for pair in pairs for word in pair])
    if not questions:
        raise InputError(path, "no questions. Each line needs four pairs such as `king:queen`.")
    return questions


def known_questions(questions: Questions, vocabulary: Vocabulary) -> Rows:
    """Return the rows of the questions whose words are all in the vocabulary."""
    found = ([vocabulary.find(word) for word in words] for words in questions)
    return np.array([rows for rows in found if None not in rows], dtype=np.intp)


def sembias(space: Space, questions: Questions | None) -> Scores:
    """Score how often each kind of pair is the one most like "he" to "she"."""
    if not questions:
        return {}
    known = known_questions(questions, space.words.vocabulary)
    note = f"{len(known)} of {len(questions)} questions are in the vocabulary"
    if space.words.direction_count > 1 or not len(known):
        reason = "defined for two classes only" if len(known) else note
        return {f"sembias/{kind}": undefined(reason) for kind in COLUMNS}
    # The questions put the male word first, whichever way the word set's pairs run.
    pronouns = [space.words.vocabulary.find(word) for word in ("he", "she")]
    pair = space.words.definitional[0] if None in pronouns else np.array(pronouns)
    first, second = space.units[pair]
    if (first == second).all():
        return {f"sembias/{kind}": undefined("he and she have one vector") for kind in COLUMNS}
    differences = unit(space.units[known[:, 0::2]] - space.units[known[:, 1::2]])
    chosen = np.array(COLUMNS)[(differences @ (first - second)).argmax(axis=1)]
    return {f"sembias/{kind}": Score(float((chosen == kind).mean()), note) for kind in COLUMNS}
