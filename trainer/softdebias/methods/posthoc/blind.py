"""Blinding: for systems that must not see the attribute at all, not even in "he" and "she"."""

from itertools import product

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from softdebias.attribute.direction import bias_subspace
from softdebias.attribute.exempt import CLITICS
from softdebias.attribute.matching import MatchedWords
from softdebias.geometry import Matrix, project_out, unit
from softdebias.methods.posthoc.edit import Edit
from softdebias.methods.posthoc.hard import with_names
from softdebias.words.vocabulary import Rows


def fit(vectors: Matrix, words: MatchedWords, k: int | None) -> Edit:
    basis = bias_subspace(vectors, words).top(words.require_k(k, vectors.shape[1]))
    removed = with_names(basis, vectors, words)
    return Edit(every_row=lambda rows: unit(project_out(unit(rows), removed)), tied=counterparts)


def counterparts(words: MatchedWords) -> list[Rows]:
    """Words that a group or a swap rule links, such as him, his, her and hers, in each spelling."""
    wordset, vocabulary = words.wordset, words.vocabulary
    rules = [(rule.word, rule.to, rule.to_at_phrase_end or rule.to) for rule in wordset.swap]
    endings, linked = ("", *(f"'{clitic}" for clitic in CLITICS)), DisjointSet()
    for group in (*wordset.definitional, *wordset.equalize, *wordset.control, *rules):
        spellings = [[vocabulary.find(word) for word in group]] + [
            [vocabulary.rows.get(recased(word) + ending) for word in group]
            for recased, ending in product((str.lower, str.title, str.upper), endings)
        ]
        for spelling in spellings:
            found = [row for row in spelling if row is not None]
            for row in found:
                linked.add(row)
                linked.merge(row, found[0])
    return [np.array(sorted(rows)) for rows in linked.subsets() if len(rows) > 1]
