"""`convert` and `debias` keep every row's number and every key, unless told to drop odd keys."""

import json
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
    "cut": (["é".encode(), b"caf\xc3"], r"row 2, 'caf\xc3', is not valid UTF-8", "--encoding"),
    "space": ([b"x1", b"new york"], "row 2, 'new york', has a space", "--format model2vec"),
    "tab": ([b"a\tb"], r"row 1, 'a\tb', has a space", "model2vec"),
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
        assert all(text in error for text in (f"{name}: the key of", "--drop-odd-keys", *said))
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


def test_what_gensim_leaves_of_a_repeat_is_refused_or_dropped_with_its_count(tmp_path):
    vectors = in_gensim(saved(tmp_path / "in.bin", [b"bank", b"x1", b"bank", b"x2"]))
    with pytest.raises(InputError, match=r"'None', is not a string.*--drop-odd-keys"):
        softdebias.debias(vectors, "hard")
    assert softdebias.inspect(vectors, "he")["words"]
    vectors.index_to_key[:3] = [("a", "tuple"), 7, "7"]
    vectors.expandos["count"] = np.arange(len(vectors))
    mended = softdebias.debias(vectors, "hard", drop_odd_keys=True)
    assert mended.index_to_key == [7, *PLAIN.vocabulary.words]
    assert mended.expandos["count"][:3].tolist() == [1, 3, 4]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_dropping_gives_what_the_file_without_those_rows_gives(cli, tmp_path, command):
    odd = [b"caf\xc3", b"bank", *(b"secret %d" % n for n in range(12))]
    path = saved(tmp_path / "in.txt", [b"bank", *odd])
    lines = path.read_bytes().splitlines(keepends=True)
    (tmp_path / "clean.txt").write_bytes(b"".join([lines[1], *lines[2 + len(odd) :]]))
    assert "dropped" not in cli(*command, tmp_path / "clean.txt", "--out", tmp_path / "a.bin").err
    told = cli(*command, path, "--out", tmp_path / "b.bin", "--drop-odd-keys").err
    assert (tmp_path / "b.bin").read_bytes() == (tmp_path / "a.bin").read_bytes()
    for text in ("Keys: 'bank'.", r"Keys: 'caf\xc3'.", "12 rows", "'secret 9' and 2 more."):
        assert text in told
    if command[0] == "debias":
        cards = [(tmp_path / f"{name}.bin.card.json").read_text() for name in "ab"]
        assert ["--drop-odd-keys" in json.loads(card)["command"] for card in cards] == [False, True]
        assert "secret" not in cards[1]


def test_export_drops_the_odd_keys_of_a_comparison(cli, tmp_path, no_views):
    path = saved(tmp_path / "in.txt", [b"new york", b"x1"])
    cli("compare", path, "--posthoc", "hard", "--out", tmp_path / "run")
    command = ("export", tmp_path / "run", "hard", "--out", tmp_path / "out.bin")
    assert "--drop-odd-keys" in cli(*command, code=2).err
    cli(*command, "--drop-odd-keys")
    assert in_gensim(tmp_path / "out.bin").index_to_key == ["x1", *PLAIN.vocabulary.words]
    assert "--drop-odd-keys" in (tmp_path / "out.bin.card.md").read_text()


def test_a_source_of_nothing_but_odd_keys_is_refused(tmp_path):
    for keys, message in [([1, 2], "no key is a string"), (["a b", "c d"], "every key has a")]:
        (vectors := KeyedVectors(2)).add_vectors(keys, np.eye(2))
        with pytest.raises(InputError, match=message):
            softdebias.convert(vectors, tmp_path / "out.bin", drop_odd_keys=True)


def test_a_cut_key_in_a_fasttext_model(tmp_path):
    model = Path(datapath("lee_fasttext_new.bin")).read_bytes()
    (tmp_path / "in.bin").write_bytes(model.replace(b"said\0", b"sai\xc3\0", 1))
    with pytest.raises(InputError, match=r"'sai\\xc3', is not valid UTF-8"):
        softdebias.convert(tmp_path / "in.bin", tmp_path / "out.txt")
