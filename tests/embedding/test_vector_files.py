"""Vector files as users have them, and round trips through gensim."""

import bz2
import gzip
import io
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors, Word2Vec
from gensim.models.fasttext import load_facebook_vectors
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from softdebias.embedding.embedding import Embedding
from softdebias.embedding.numbers import parse_rows
from softdebias.embedding.reading import read_vectors
from softdebias.embedding.writing import write_vectors
from softdebias.errors import InputError
from softdebias.words.vocabulary import Vocabulary

WORDS = ["the", "café", "1999"]
VALUES = np.array([[0.5, -1, 2e-3], [1, 2, 3], [-0.25, 0, 7]], dtype=np.float32)
ROWS = "the 0.5 -1 2e-3\ncafé 1 2 3\n1999 -0.25 0 7\n"
TEXT = "3 3\n" + ROWS


def binary(end=b"\n", header=b"3 3\n", keys=None, values=VALUES):
    keys = keys or [word.encode() for word in WORDS]
    return header + b"".join(
        k + b" " + v.tobytes() + end for k, v in zip(keys, values, strict=True)
    )


def zipped(*contents):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for index, content in enumerate(contents):
            archive.writestr(f"glove.{index}.txt", content)
    return stream.getvalue()


ORDINARY = {
    "header": TEXT.encode(),
    "no header": ROWS.encode(),
    "bom": TEXT.encode("utf-8-sig"),
    "bom and no header": ROWS.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "tabs": TEXT.replace(" ", "\t").encode(),
    "a tab after the key": ROWS.replace("e ", "e\t").encode(),
    "trailing blanks": (TEXT.replace("\n", "  \n") + "\n\n").encode(),
    "no final newline": TEXT.rstrip().encode(),
    "column names": ("word x y z\n" + ROWS).encode(),
    "csv": ("word,d0,d1,d2\n" + ROWS.replace(" ", ",")).encode(),
    "csv with decimal commas": ROWS.replace(" ", ";").replace(".", ",").encode(),
    "gzip": gzip.compress(TEXT.encode()),
    "zip": zipped(ROWS),
    "binary": binary(),
    "binary without newlines": binary(end=b""),
    "binary in bzip2": bz2.compress(binary()),
}
DAMAGED = {
    "count too low": ("2 3\n" + ROWS, "line 1: the header declares 2 rows, but more follow"),
    "count too high": ("4 3\n" + ROWS, "line 1: .* 4 rows, but there are only 3"),
    "huge count": (binary(header=b"999999999999 3\n"), "there are only 3"),
    "huge dimension": (binary(header=b"3 999999999\n"), "999999999 dimensions"),
    "binary count too low": (binary(header=b"2 3\n"), "more follow"),
    "binary cut off": (binary()[:-6], "only 2. The file is cut off"),
    "binary of another dimension": (binary(header=b"3 2\n"), "row 2 does not start with a word"),
    "binary nan": (
        binary(values=VALUES * np.float32([[1], [np.nan], [1]])),
        r"row 2 \('café'\) holds NaN",
    ),
    "short row": (TEXT.replace("1 2 3", "1 2"), "line 3: the row of 'café' has 2 values, not 3"),
    "short first row": (ROWS.replace(" 2e-3", ""), "line 1: the row of 'the' has 2 values"),
    "long row": (TEXT.replace("1 2 3", "0.1 1 2 3"), "line 3: .* 4 values, not 3"),
    "nan": (TEXT.replace("-1", "nan"), "line 2: .*NaN or infinity"),
    "infinity": (TEXT.replace(" 7", " 1e99"), "line 4: .*NaN or infinity"),
    "a word for a number": (TEXT.replace(" 2 ", " two "), "line 3: .*'two' where a number"),
    "cut off": (TEXT[:-5], "line 4: .*cut off"),
    "cut gzip": (gzip.compress(TEXT.encode())[:-10], "damaged or cut off"),
    "web page": ("<!DOCTYPE html>\n<title>404</title>", "web page"),
    "prose": ("Just some text\nand more of it\n", "not word vectors"),
    "no words": ("0.5 1 2\n0.25 3 4\n-0.1 5 6\n", "numbers, but no words"),
    "numpy": (b"\x93NUMPY\x01\x00", "a NumPy array"),
    "tar": (gzip.compress(tarfile.TarInfo("vectors.txt").tobuf()), "a tar archive"),
    "endless line": (gzip.compress(b"a 1 " * 3_000_000, 1), "line 1: .*over 10,000,000 characters"),
    "empty": ("", "empty"),
    "several in a zip": (zipped(ROWS, ROWS), "holds 2 files"),
}


def read(tmp_path, content, **options):
    (tmp_path / "vectors").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_vectors(tmp_path / "vectors", **options)


@pytest.mark.parametrize("name", ORDINARY)
@pytest.mark.parametrize("limit", [None, 2, 9])
def test_an_ordinary_variant(tmp_path, caplog, name, limit):
    caplog.set_level("WARNING", "softdebias")
    embedding = read(tmp_path, ORDINARY[name], limit=limit)
    assert (embedding.vocabulary.words, caplog.messages) == (WORDS[:limit], [])
    assert np.array_equal(embedding.vectors, VALUES[:limit])


@pytest.mark.parametrize("name", DAMAGED)
def test_a_damaged_file(tmp_path, name):
    with pytest.raises(InputError, match=f"vectors.*{DAMAGED[name][1]}"):
        read(tmp_path, DAMAGED[name][0])


def test_odd_keys_are_kept_whole(tmp_path):
    keys = [
        ". . .",
        "a  b",
        " ",
        "at name@domain.com",
        "new\u00a0york",
        "\u00a0",
        "#",
        "\x85",
        "nan",
    ]
    embedding = read(tmp_path, ROWS + "".join(f"{key} 4 5 6\n" for key in keys))
    assert embedding.vocabulary.words == WORDS + keys
    assert (embedding.vectors[3:] == [4, 5, 6]).all()


@pytest.mark.parametrize("is_binary", [False, True])
def test_a_key_cut_inside_a_character_stays_apart_and_a_duplicate_keeps_its_first_row(
    tmp_path, caplog, is_binary
):
    keys = [b"caf\xc3", b"caf", b"caf"]
    text = b"3 3\n" + b"".join(
        b"%s %g %g %g\n" % (k, *v) for k, v in zip(keys, VALUES, strict=True)
    )
    embedding = read(tmp_path, binary(keys=keys) if is_binary else text)
    assert embedding.vocabulary.words == ["caf\\xc3", "caf"]
    assert np.array_equal(embedding.vectors, VALUES[:2])
    assert "1 rows repeat a word" in caplog.messages[0]
    assert "not valid UTF-8" in caplog.messages[1]


@pytest.mark.parametrize("name", ["lee_fasttext_new.bin", "lee_fasttext.bin"])
def test_fasttext_models_need_no_flag(name, tmp_path):
    expected = load_facebook_vectors(datapath(name))
    with open(datapath(name), "rb") as model:  # noqa: PTH123
        embedding = read(tmp_path, gzip.compress(model.read(), 1))
    assert embedding.vocabulary.words == expected.index_to_key
    assert np.array_equal(embedding.vectors, expected.vectors)


def test_gensims_pickles_open_only_with_the_flag(tmp_path):
    model = Word2Vec([WORDS], min_count=1, vector_size=4, workers=1)
    for saved in (model, model.wv):
        saved.save(str(tmp_path / "saved"), sep_limit=1)
        with pytest.raises(InputError, match="--allow-pickle"):
            read_vectors(tmp_path / "saved", allow_pickle=False)
        with pytest.raises(InputError, match="first `convert` it"):  # as for --init
            read_vectors(tmp_path / "saved")
        embedding = read_vectors(tmp_path / "saved", allow_pickle=True)
        assert np.array_equal(embedding.vectors, model.wv[embedding.vocabulary.words])


KEYS = st.text(st.characters(codec="utf-8", exclude_characters=" \t\r\n\0"), max_size=6)


@given(st.data(), st.sampled_from(["v.bin", "v.txt", "v.vec.gz", "v.bin.bz2"]))
def test_round_trips_through_gensim(tmp_path, data, name):
    words = data.draw(st.lists(KEYS, min_size=1, max_size=6, unique=True))
    floats = st.floats(width=32, allow_nan=False, allow_infinity=False)
    vectors = data.draw(arrays(np.float32, (len(words), 4), elements=floats))
    write_vectors(tmp_path / name, Embedding(Vocabulary(words), vectors))
    keyed = KeyedVectors.load_word2vec_format(tmp_path / name, binary=".bin" in name)
    keyed.save_word2vec_format(str(tmp_path / f"gensim-{name}"), binary=".bin" in name)
    for path in (tmp_path / name, tmp_path / f"gensim-{name}"):
        embedding = read_vectors(path)
        assert embedding.vocabulary.words == keyed.index_to_key == words
        assert np.array_equal(embedding.vectors, vectors)


@given(
    st.sampled_from(sorted(ORDINARY)), st.integers(0, 200), st.binary(max_size=3), st.integers(0, 3)
)
def test_a_mangled_file_is_read_or_refused_by_name(tmp_path, name, place, inserted, removed):
    content = ORDINARY[name]
    place %= len(content)
    try:
        embedding = read(tmp_path, content[:place] + inserted + content[place + removed :])
    except InputError as error:
        assert str(tmp_path) in str(error)
    else:
        assert np.isfinite(embedding.vectors).all()
        assert len(embedding.vectors) == len(embedding.vocabulary)


@pytest.mark.parametrize("name", ["v.bin", "v.txt"])
def test_a_key_that_the_format_cannot_hold_is_never_written(tmp_path, caplog, name):
    write_vectors(tmp_path / name, Embedding(Vocabulary(["a b", "a_b", "c\n"]), VALUES))
    keyed = KeyedVectors.load_word2vec_format(tmp_path / name, binary=name == "v.bin")
    assert "2 keys have underscores. Example: 'a b' is now 'a_b_'" in caplog.text
    assert keyed.index_to_key == ["a_b_", "a_b", "c_"]
    assert np.array_equal(keyed.vectors, VALUES)


def test_a_blank_key_and_keys_that_a_tab_ends(tmp_path, caplog):
    assert read(tmp_path, "4 3\n" + ROWS + " 4 5 6\n").vocabulary.words == [*WORDS, ""]
    assert "row 4 has a blank key" in caplog.text
    keys = [*"abc", "Web 2.0", "To Infinity"]
    assert read(tmp_path, "".join(f"{key}\t4 5 6\n" for key in keys)).vocabulary.words == keys


def test_numbered_columns_and_counts_are_no_vector_and_no_dimension(tmp_path, caplog):
    values = np.random.default_rng(0).normal(size=(12, 4)).astype(np.float32)
    rows = [f"w{n} {9000 // (n + 1)} " + " ".join(map(str, row)) for n, row in enumerate(values)]
    assert np.array_equal(read(tmp_path, "\n".join(["word 0 1 2 3 4", *rows])).vectors, values)
    assert "left out as a count" in caplog.text


def test_keys_in_another_encoding(tmp_path):
    for content in (
        TEXT.encode("latin-1"),
        TEXT,
        binary(keys=[w.encode("latin-1") for w in WORDS]),
    ):
        assert read(tmp_path, content, encoding="latin-1").vocabulary.words == WORDS


@pytest.mark.parametrize("name", ["lee_fasttext_new.bin", "lee_fasttext.bin"])
def test_a_fasttext_model_that_is_cut_inside_its_vocabulary(name, tmp_path):
    with pytest.raises(InputError, match="cut off inside its vocabulary"):
        read(tmp_path, Path(datapath(name)).read_bytes()[:2000])


def test_a_missing_side_file_is_named(tmp_path):
    Word2Vec([WORDS], min_count=1, vector_size=4).wv.save(str(tmp_path / "saved"), sep_limit=1)
    (tmp_path / "saved.vectors.npy").unlink()
    with pytest.raises(InputError, match=r"saved\.vectors\.npy, which is missing"):
        read_vectors(tmp_path / "saved", allow_pickle=True)


def test_a_tables_empty_rows_are_skipped(tmp_path):
    (tmp_path / "v.csv").write_text("word,x,y\nhe,0.5,1.5\n,,\nshe,2.5,3.5\n,,\n")
    assert read_vectors(tmp_path / "v.csv").vectors.tolist() == [[0.5, 1.5], [2.5, 3.5]]


@given(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1))
def test_the_fast_parser_agrees_with_python(numbers):
    for form in ("{:.9g}", "{:+.18E}", "{:.5f}", "{!r}"):
        fields = [form.format(number) for number in numbers]
        parsed = parse_rows([" \t".join(fields) + " \n", " ".join(fields)], len(fields))
        assert (parsed == np.float32([float(field) for field in fields])).all()


@pytest.mark.parametrize(
    "row", ["1", "1 2 3", "1 .", "1 -", "1 2e", "1 2.3.4", "1 2x", "1-2", "1 nan"]
)
def test_the_fast_parser_passes_on_what_is_not_plain(row):
    assert parse_rows(["1.5 .5e1\n", row], 2) is None


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("cp1252", "Ärztin café Straße"), ("cp1251", "он она врач"), ("shift_jis", "彼 彼女 医者")],
)
def test_a_named_encoding_leaves_a_file_in_utf_8_alone(tmp_path, encoding, words):
    keys = [*words.split(), "@#$%", "--!!"]
    text = "".join(f"{key} 0.{row} 1.5\n" for row, key in enumerate(keys))
    for saved_as in ("utf-8", encoding):
        (tmp_path / "v").write_text(text, saved_as)
        assert read_vectors(tmp_path / "v", encoding=encoding).vocabulary.words == keys


ROW = np.array([0.5, 1.5], "<f4").tobytes()


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        (b"2 2\na 0.5 1.5\nb 0.5 1.5\n<unk> 0.5 1.5\n", ["a", "b", "<unk>"]),
        (b"2 2\na\r 0.5 1.5\r\nb 0.5 1.5\n", ["a\r", "b"]),
        (b"2 2\na\n " + ROW + b"\nb " + ROW + b"\n", ["a\n", "b"]),
        (b"3 2\na " + ROW + b"\n  " + ROW + b"\nb " + ROW + b"\n", ["a", " ", "b"]),
    ],
)
def test_odd_files_that_other_tools_write(tmp_path, content, keys):
    (tmp_path / "v").write_bytes(content)
    embedding = read_vectors(tmp_path / "v")
    assert embedding.vocabulary.words == keys
    assert embedding.vectors.tolist() == [[0.5, 1.5]] * len(keys)
