"""`convert` and `debias` keep every row's number and every key, or refuse."""

from pathlib import Path

import numpy as np
import pytest
import tokenizers
from gensim.models import KeyedVectors
from gensim.test.utils import datapath

import softdebias
from softdebias.errors import InputError
from synthetic import planted_embedding

PLAIN = planted_embedding()
COMMANDS = [["convert"], ["debias", "--method", "hard"]]
REFUSED = {
    "repeated": ([b"bank", b"x1", b"bank", b"bank"], "row 3, 'bank', repeats", "rows: 4."),
    "latin-1": ([b"x1", b"caf\xe9", b"gr\xf6\xdfe"], r"row 2, 'caf\xe9', is not", "--encoding"),
    "cut": (["é".encode(), b"caf\xc3"], r"row 2, 'caf\xc3', is not valid UTF-8", "rename"),
    "space": ([b"x1", b"new york"], "row 2, 'new york', has a space", "--format model2vec"),
    "tab": ([b"a\tb"], r"row 1, 'a\tb', has a space", "Rename it"),
}
CASES = [(kind, "in.txt") for kind in REFUSED] + [("repeated", "in.bin"), ("cut", "in.bin")]


def saved(path, first_keys):
    """The planted vectors, under some more rows."""
    keys = [*first_keys, *(word.encode() for word in PLAIN.vocabulary.words)]
    extra = np.random.default_rng(0).normal(size=(len(first_keys), PLAIN.vectors.shape[1]))
    vectors = np.vstack([extra, PLAIN.vectors], dtype=np.float32)
    with path.open("wb") as out:
        out.write(b"%d %d\n" % vectors.shape)
        for key, row in zip(keys, vectors, strict=True):
            values = row.tobytes() if path.suffix == ".bin" else " ".join(map(str, row)).encode()
            out.write(b"%s %s\n" % (key, values))
    return path


def in_gensim(path, **options):
    return KeyedVectors.load_word2vec_format(path, binary=path.suffix == ".bin", **options)


@pytest.mark.parametrize(("kind", "name"), CASES)
def test_a_row_that_would_change_is_refused_but_can_be_scored(cli, tmp_path, kind, name):
    keys, *said = REFUSED[kind]
    path = saved(tmp_path / name, keys)
    for command in COMMANDS:
        error = cli(*command, path, "--out", tmp_path / "out.bin", code=2).err
        assert all(text in error for text in (f"{name}: the key of", *said))
    assert not (tmp_path / "out.bin").exists()
    assert softdebias.inspect(path, "he")["words"][0]["word"] == "he"


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
@pytest.mark.parametrize(("name", "out"), [("in.txt", "out.bin"), ("in.bin", "out.txt")])
def test_odd_keys_that_the_formats_can_hold_pass_through(cli, tmp_path, command, name, out):
    keys = ["", "_", "a\u00a0b", "\x85", "é", "e\u0301", "É", r"caf\xc3", "None", "1.5"]
    path = saved(tmp_path / name, [key.encode() for key in keys])
    cli(*command, path, "--out", tmp_path / out)
    before = in_gensim(path)
    after = in_gensim(tmp_path / out)
    assert after.index_to_key == [*keys, *PLAIN.vocabulary.words]
    cosines = after.get_normed_vectors()[: len(keys)] @ before.get_normed_vectors()[: len(keys)].T
    assert cosines.argmax(axis=1).tolist() == list(range(len(keys)))


def test_keys_with_spaces_stay_in_python_and_in_a_model_folder(tmp_path):
    keys = ["new york", "new_york", "a  b", " "]
    path = saved(tmp_path / "in.txt", [key.encode() for key in keys])
    assert softdebias.debias(path, "hard").index_to_key[:4] == keys
    softdebias.convert(path, tmp_path / "model", format="model2vec")
    tokenizer = tokenizers.Tokenizer.from_file(str(tmp_path / "model/tokenizer.json"))
    assert [tokenizer.id_to_token(row) for row in range(4)] == keys
    assert softdebias.debias(tmp_path / "model", "hard").index_to_key[:2] == keys[:2]


def test_a_named_encoding_must_fit_every_key(tmp_path):
    path = saved(tmp_path / "in.txt", [b"caf\xe9", b"\x81"])
    assert softdebias.debias(path, "hard", encoding="latin-1").index_to_key[0] == "café"
    with pytest.raises(InputError, match=r"row 2, .*not valid CP1252"):
        softdebias.debias(path, "hard", encoding="cp1252")
    with pytest.raises(InputError, match=r"row 1, .*not valid UTF-8"):
        softdebias.debias(path, "hard", encoding="utf-8")


def test_what_gensim_leaves_of_a_repeat_is_refused_and_the_mends_work(tmp_path):
    path = saved(tmp_path / "in.bin", [b"bank", b"x1", b"bank", b"caf\xc3"])
    vectors = in_gensim(path, unicode_errors="backslashreplace")
    with pytest.raises(InputError, match="'None', is not a string"):
        softdebias.debias(vectors, "hard")
    assert softdebias.inspect(vectors, "he")["words"]
    mended = softdebias.debias(vectors.vectors_for_all(vectors.key_to_index), "hard")
    assert mended.index_to_key == ["bank", "x1", r"caf\xc3", *PLAIN.vocabulary.words]
    softdebias.convert(path, tmp_path / "out.txt", limit=2)
    assert in_gensim(tmp_path / "out.txt").index_to_key == ["bank", "x1"]


def test_a_cut_key_in_a_fasttext_model(tmp_path):
    model = Path(datapath("lee_fasttext_new.bin")).read_bytes()
    (tmp_path / "in.bin").write_bytes(model.replace(b"said\0", b"sai\xc3\0", 1))
    with pytest.raises(InputError, match=r"'sai\\xc3', is not valid UTF-8"):
        softdebias.convert(tmp_path / "in.bin", tmp_path / "out.txt")
