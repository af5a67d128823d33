"""Vectors, licences and cards in a corpus's folder are not trained on, and real text is."""

import gzip
import shutil

import numpy as np
import pytest

from small_text import load, shown
from softdebias.errors import InputError

KEYS = ["the", ",", "1990", ". . .", *(f"w{n}" for n in range(30))]
NEWS = "she went home"
MIT = b"MIT License\n\nCopyright (c) 2024 Someone"


def rows(delimiter=" ", dim=5, keys=KEYS):
    values = np.random.default_rng(0).normal(size=(len(keys), dim)).round(5).astype(str)
    lines = (delimiter.join([key, *row]) + "\n" for key, row in zip(keys, values, strict=True))
    return "".join(lines).encode()


def binary():
    values = np.random.default_rng(0).normal(size=(30, 20)).astype("<f4")
    return b"30 20\n" + b"".join(b"w%d %s\n" % (n, row.tobytes()) for n, row in enumerate(values))


VECTORS = {
    "glove.txt": rows(),
    "glove.txt.gz": gzip.compress(rows()),
    "wiki.vec": b"34 2\n" + rows(dim=2, keys=KEYS[4:]),
    "wide.txt": rows(dim=4096),
    "windows.txt": rows().decode().replace("\n", " \r\n").encode("utf-16"),
    "table.csv": b"word,0,1,2,3,4\n" + rows(","),
    "table.tsv": rows("\t"),
    "german.csv": rows(";").replace(b".", b","),
    "word2vec.bin": binary(),
}
PAPERS = {
    **dict.fromkeys(["LICENSE", "LICENCE.txt", "COPYING.LESSER", "NOTICE"], b"some terms"),
    **dict.fromkeys(["LICENSE-APACHE-2.0.txt", "hard.bin.card.md"], b"some terms"),
    **dict.fromkeys(["license.txt", "NOTICE.md", "ThirdParty/Third-Party-Notices.txt"], MIT),
    "hard.bin.card.json": b'{\n "name": "hard.bin"\n}',
}
TEXTS = {
    "license-agreement-12.txt": MIT,
    "NOTICE-2021.txt": MIT,
    "Notice.txt": b"the tenant must leave by may",
    "report-card.md": b"a good pupil",
    "prices.txt": b"the price rose to 1.5 2.5 3.5\n" * 9,
    "baskets.txt": b"user 12 7 903 44\n" * 9,
    "scored.csv": b"text,a,b,c\n" + b"good,0.1,0.2,0.3\n" * 9,
}


def folder_with(tmp_path, files, is_zipped=False):
    for name, content in {"a.txt": NEWS.encode(), **files}.items():
        (path := tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    folder = tmp_path / "project"
    return shutil.make_archive(folder, "zip", folder) if is_zipped else folder


@pytest.mark.parametrize("is_zipped", [False, True])
@pytest.mark.parametrize("name", [*VECTORS, *PAPERS])
def test_what_is_no_text_is_skipped_and_listed(tmp_path, caplog, name, is_zipped):
    path = folder_with(tmp_path, {name: (VECTORS | PAPERS)[name]}, is_zipped)
    for _ in ("read", "cached"):
        caplog.clear()
        assert shown(load(path)) == NEWS
        assert f"{name} (" in caplog.text


@pytest.mark.parametrize("name", TEXTS)
def test_text_that_looks_a_little_like_it_is_read(tmp_path, caplog, name):
    assert shown(load(folder_with(tmp_path, {name: TEXTS[name]}))) != NEWS
    assert "Skipped" not in caplog.text


@pytest.mark.parametrize("name", VECTORS)
def test_vectors_as_the_corpus_are_refused_though_their_folder_is_cached(tmp_path, name):
    load(folder := folder_with(tmp_path, {name: VECTORS[name]}))
    with pytest.raises(InputError, match=f"{name}: these are word vectors.*--init"):
        load(folder / "a.txt", folder / name)
    (folder / "a.txt").unlink()
    with pytest.raises(InputError, match=r"has no words.*--init"):
        load(folder)


def test_a_model_is_skipped_or_refused(tmp_path):
    folder = folder_with(tmp_path, {"m/model.safetensors": b"", "m/tokenizer.json": b'{"a": 1}'})
    assert shown(load(folder)) == NEWS
    with pytest.raises(InputError, match="--init"):
        load(folder / "m")


def test_a_licence_is_read_by_itself_but_not_in_place_of_numbers(tmp_path):
    folder = folder_with(tmp_path, {"a.txt": b"41 49 5", "LICENSE": b"some terms"})
    assert shown(load(folder)) == "41 49 5"
    assert shown(load(folder / "LICENSE")) == "some terms"
