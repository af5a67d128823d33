"""The tokenizer, counting, the held-out text and the cache."""

import os
from collections import Counter
from contextlib import closing
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from softdebias.config import Config
from softdebias.corpus import cache, counting
from softdebias.corpus.raw_tokens import Numbering, distinct
from softdebias.io import reading
from softdebias.threads import own_threads
from softdebias.words import tokenizer
from softdebias.words.tokenizer import Tokenizer


def load(path, **options):
    return cache.load_corpus([str(path)], Config(**{"min_count": 1, "holdout": 0} | options))


def words_in(corpus):
    return [corpus.vocabulary.words[row] for row in corpus.tokens if row >= 0]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("Fiancé, FIANCE\u0301E!", {}, ["fiancé", "fiancée"]),
        ("वह डॉक्टर है।", {}, ["वह", "डॉक्टर", "है"]),
        ("She\u2019s 'here', isn't she?", {}, ["she's", "here", "isn't", "she"]),
        ("a\u00a0b\u2009c\u200bd", {}, ["a", "b", "c", "d"]),
        (
            "well-known New_York 3.5 hy\u00adphen",
            {},
            ["well", "known", "new_york", "3", "5", "hyphen"],
        ),
        ("He is.", {"keep_case": True}, ["He", "is"]),
        ("C++ <script> =1+1 e\u0301", {"pretokenized": True}, ["C++", "<script>", "=1+1", "é"]),
    ],
)
def test_the_tokenizer(tmp_path, text, options, expected):
    assert Tokenizer(**options)(text) == expected
    (tmp_path / "text").write_text(text)
    assert words_in(load(tmp_path / "text", **options)) == expected


@given(
    text=st.text("abAé\u0301'\u2019_-. \t\n\u00a0\x1f1ह", max_size=300),
    min_count=st.integers(1, 3),
    as_is=st.booleans(),
    threads=st.sampled_from([1, 2, 5]),
)
@pytest.mark.parametrize("generation_size", [5, counting.GENERATION_SIZE])
def test_counts_on_disk_and_in_memory_equal_a_plain_count(
    tmp_path, monkeypatch, generation_size, text, min_count, as_is, threads
):
    monkeypatch.setenv("SOFTDEBIAS_CACHE", str(tmp_path / f"cache-{threads}"))
    monkeypatch.setattr(counting, "GENERATION_SIZE", generation_size)
    monkeypatch.setattr(counting, "BATCH_CHARACTERS", 10)
    monkeypatch.setattr(reading, "PART_BYTES", 7)
    (tmp_path / "text").write_text(text := "x x x " + text)
    tokens = Tokenizer(pretokenized=as_is)(text)
    counts = {word: count for word, count in Counter(tokens).items() if count >= min_count}
    with own_threads(threads):
        corpus = load(tmp_path / "text", min_count=min_count, pretokenized=as_is)
    assert words_in(corpus) == [word for word in tokens if word in counts]
    assert dict(zip(corpus.vocabulary.words, corpus.counts, strict=True)) == counts
    assert list(corpus.vocabulary.words) == sorted(counts, key=lambda word: (-counts[word], word))
    assert (corpus.facts.tokens_read, corpus.facts.tokens_kept) == (
        len(tokens),
        sum(counts.values()),
    )


@given(st.lists(st.lists(st.sampled_from(b"ab\0\xff  "), max_size=400).map(bytes), max_size=6))
def test_pieces_are_numbered_as_a_dictionary_would(texts):
    pieces, numbers = Numbering(), {}
    for text in texts:
        known = len(numbers)
        expected = [numbers.setdefault(piece, len(numbers)) for piece in text.split()]
        found = pieces.number(text + b" ")
        assert (found.tolist(), pieces.spellings(known)) == (expected, list(numbers)[known:])


@given(st.lists(st.sampled_from(b"aAb\n\xff  "), max_size=400).map(bytes))
def test_one_texts_pieces_are_counted_as_a_counter_would(text):
    lower = np.frombuffer(bytes(range(256)).lower(), np.uint8)
    numbers, spellings, counts = distinct(np.frombuffer(text, np.uint8), lower)
    pieces = text.lower().replace(b"\n", b" \0 ").split()
    spelt = spellings.tobytes().split()
    assert [spelt[number] for number in numbers] == pieces
    assert dict(zip(spelt, counts, strict=True)) == Counter(pieces)


def test_pieces_whose_keys_collide_stay_apart():
    def key(piece):
        return sum((byte + 1) * 257**place for place, byte in enumerate(piece[::-1])) % 2**64

    # The Thue-Morse word and its complement defeat every polynomial hash modulo 2^64.
    word, complement = (
        bytes(letters[n.bit_count() % 2] for n in range(2048)) for letters in (b"ab", b"ba")
    )
    assert key(word) == key(complement)
    numbers = Numbering().number(b" ".join([word, complement, word, complement, b""]))
    assert numbers.tolist() == [0, 1, 0, 1]


def test_a_corpus_on_one_line_loses_and_splits_no_token(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "PART_BYTES", 50)
    words = [f"wörd{n * 7919 % 1000}" for n in range(30_000)]
    (tmp_path / "text").write_text(" ".join(words))
    assert words_in(load(tmp_path / "text")) == words


def test_a_sentence_as_long_as_a_corpus_comes_in_batches_of_whole_words(monkeypatch):
    monkeypatch.setattr(counting, "BATCH_CHARACTERS", 50)
    words = [f"wörd{n}".encode() for n in range(1000)]
    batches = list(counting.batches([b" ".join(words).decode()]))
    assert max(map(len, batches)) < 100
    assert [word for batch in batches for word in batch.split()] == words


def test_parts_stay_small_where_one_raw_token_holds_many_words(tmp_path, monkeypatch):
    monkeypatch.setattr(counting, "BATCH_CHARACTERS", 100)
    with closing(counting.WordCounter(Tokenizer(), tmp_path)) as counter:
        counter.add(counting.batches(["a\u3000" * 40 + "\n"] * 500))
        assert counter.frequent_words(1) == [("a", 20_000)]
        sizes = [len(tokens) for tokens, _ in counter.renumbered(["a"])]
    assert (sum(sizes), max(sizes) < 500) == (20_500, True)


def test_held_out_text_is_taken_out_of_training_but_leaves_every_word_some(tmp_path):
    text = np.random.default_rng(0).integers(50, size=20_000).astype(str)
    text[1000:2000] = np.repeat([f"burst{n}" for n in range(200)], 5)
    (tmp_path / "text").write_text(" ".join(text))
    whole, split = load(tmp_path / "text"), load(tmp_path / "text", holdout=0.1)
    trained, held = (np.bincount(t[t >= 0], minlength=250) for t in (split.tokens, split.held_out))
    assert 1500 < held.sum() == split.facts.tokens_held_out <= 2000
    assert np.array_equal(trained, split.counts)
    assert np.array_equal(trained + held, whole.counts)
    assert (trained >= held).all()


def test_the_cache_is_reused_but_never_when_stale_or_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("SOFTDEBIAS_CACHE", str(tmp_path / "cache"))
    builds = Mock(wraps=cache.build_corpus)
    monkeypatch.setattr(cache, "build_corpus", builds)
    (path := tmp_path / "text").write_text("One two")
    assert words_in(load(path)) == words_in(load(path)) == ["one", "two"]
    assert isinstance(load(path).tokens, np.memmap)
    assert builds.call_count == 1

    before = path.stat()
    path.write_text("One six")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert words_in(load(path)) == ["one", "six"]
    assert words_in(load(path, keep_case=True)) == ["One", "six"]
    monkeypatch.setattr(tokenizer, "VERSION", tokenizer.VERSION + 1)
    load(path)
    for tokens in tmp_path.glob("cache/*/tokens.int32"):
        tokens.write_bytes(b"\0" * 4)
    assert words_in(load(path)) == ["one", "six"]
    assert builds.call_count == 5
