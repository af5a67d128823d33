"""A corpus in any ordinary form gives the same tokens as the clean file."""

import bz2
import csv
import gzip
import hashlib
import io
import json
import lzma
import os
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pyarrow.parquet
import pytest
from gensim import downloader
from gensim.test.utils import datapath

from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.errors import InputError
from softdebias.notices import collected_warnings

LINES = ['The café, she said: "is open".', "He met his fiancée; it rained today", "Fin"]
TEXT = "\n".join(LINES) + "\n"
CLEAN = "the café she said is open | he met his fiancée it rained today | fin"


def load(*inputs, **options):
    config = Config(**{"min_count": 1, "holdout": 0} | options)
    with collected_warnings() as warnings:
        corpus = load_corpus(list(map(str, inputs)), config)
    return SimpleNamespace(**vars(corpus), warnings=warnings)


def shown(corpus):
    words = [*corpus.vocabulary.words, "|"]
    return " ".join(words[row] for row in corpus.tokens).removesuffix(" |")


def zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def table(header, delimiter=",", above=""):
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter)
    writer.writerows(filter(None, [header, *([n, line, "pos"] for n, line in enumerate(LINES))]))
    return (above + text.getvalue()).encode()


def jsonl(field):
    return "\n".join(
        json.dumps({"id": f"d{n}", field: line}) for n, line in enumerate(LINES)
    ).encode()


def parquet():
    pyarrow.parquet.write_table(pyarrow.table({"n": [1, 2, 3], "body": LINES}), out := io.BytesIO())
    return out.getvalue()


ORDINARY = {
    "plain": TEXT.encode(),
    "no final newline": TEXT.rstrip().encode(),
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "utf-16 big-endian": b"\xfe\xff" + TEXT.encode("utf-16-be"),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "blank lines": ("\n\n" + TEXT.replace("\n", "\n \n\n")).encode(),
    "decomposed": TEXT.replace("é", "e\u0301").encode(),
    "unicode spaces": TEXT.replace(" ", "\u00a0", 3).replace(" ", "\u3000").encode(),
    "gzip.txt": gzip.compress(TEXT.encode()),
    "bzip2.txt": bz2.compress(TEXT.encode()),
    "xz.txt": lzma.compress(TEXT.encode()),
    "gzip in a zip": zipped({"misnamed.xz": gzip.compress(TEXT.encode())}),
    "not compressed.gz": TEXT.encode(),
    "zip": zipped({"b/2.txt": "\n".join(LINES[1:]), "a.txt": LINES[0], "__MACOSX/._a.txt": "x"}),
    "jsonl": jsonl("text"),
    "jsonl with one field of prose": jsonl("review"),
    "jsonl in gzip": gzip.compress(jsonl("content")),
    "comma.csv": table(["id", "text", "label"]),
    "csv by its header": table(["id", "text", "label"]),
    "semicolon.csv": table(["id", "Review", "label"], ";", "Export of May;;\r\n;;\r\n"),
    "declared.csv": table(["id", "text", "label"], ";", "sep=;\n"),
    "a cell that looks like a header.csv": table(["id", "message", "type"]).replace(
        b"pos", b"text"
    ),
    "late quotation.tsv": b"id\ttext\n"
    + b"0\t\n" * 60
    + f'1\t"The" {LINES[0][4:]}\n2\t"{LINES[1]}\n3\t"Fin"'.encode(),
    "headerless.csv": table([]),
    "tab.tsv": table(["id", "text", "label"], "\t"),
    "unquoted.tsv": "".join(f'{n}\t"{line}\n' for n, line in enumerate(["text", *LINES]))
    .encode()
    .replace(b'0\t"text', b"id\ttext"),
    "one column.csv": ("text\n" + TEXT).encode(),
    "parquet": parquet(),
}
DAMAGED = {
    "latin-1": (b"ok\n" + TEXT.encode("latin-1"), "line 2: this is not UTF-8 text.*--encoding"),
    "late latin-1": (b"ok\n" * 5000 + b"caf\xe9\nok\n", "line 5001: this is not UTF-8"),
    "utf-16 without a mark": (TEXT.encode("utf-16-le"), "line 1: .*utf-16-le"),
    "cut gzip": (gzip.compress(TEXT.encode())[:-12], "damaged or cut off"),
    "garbled gzip": (gzip.compress(TEXT.encode())[:10] + b"\xff" * 60, "damaged or cut off"),
    "garbled bzip2": (ORDINARY["bzip2.txt"][:20] + b"\xff" * 60, "damaged or cut off"),
    "garbled zstd": (b"\x28\xb5\x2f\xfd" + b"\xff" * 60, "damaged or cut off"),
    "cut xz": (lzma.compress(TEXT.encode())[:-12], "damaged or cut off"),
    "cut zip": (ORDINARY["zip"][:-30], "damaged or cut off"),
    "cut parquet": (parquet()[:-20], "damaged or cut off"),
    "cut jsonl": (jsonl("text")[:-3], "line 3: this is not one whole JSON object"),
    "json array": (json.dumps([{"text": "a"}], indent=1).encode(), "line 1: .*one object a line"),
    "two text fields": (b'{"q": "a b c d e", "a": "f g h i j"}', "--text-field: q, a"),
    "jsonl under a comment": (b'# exported\n{"text": "a"}', "line 1: this is not one whole JSON"),
    "stray nul": (b"a\nb\0c", "line 2: .*NUL character"),
    "a word a line": (b"he\nsaw\nher\n" * 500, "no word has a context"),
    "field goes missing": (b'{"text": "a"}\n{"txt": "b"}', "line 2: this record has no field"),
    "ragged.csv": (b"id,text\n1,a\n2,b\n3,c, d\n", "line 4: this row has 3 cells"),
    "open quote.csv": (b'id,text\n1,"a\n2,b\n', "line 2: a quotation mark"),
    "web page": (b"\n<!DOCTYPE html>\n<p>Hello</p>", "HTML, XML or RTF markup"),
    "pdf": (b"%PDF-1.7\nabc", "not text"),
    "docx": (zipped({"[Content_Types].xml": "x"}), "office document"),
    "endless token": (b"a\n" + b"b" * 2_500_000, "line 2: over 1,000,000 characters"),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_variant(tmp_path, name):
    (tmp_path / name).write_bytes(ORDINARY[name])
    corpus = load(tmp_path / name)
    assert shown(corpus) == CLEAN
    assert not corpus.warnings


@pytest.mark.parametrize("name", DAMAGED)
def test_a_damaged_or_ambiguous_file(tmp_path, name):
    (tmp_path / name).write_bytes(DAMAGED[name][0])
    with pytest.raises(InputError, match=f"{name}.*{DAMAGED[name][1]}"):
        load(tmp_path / name)


def test_a_header_with_spaces_is_told_from_prose(tmp_path):
    (tmp_path / "export").write_text(f'id,created at,text\n1,May,"{LINES[1]}"\n')
    (tmp_path / "prose").write_text("In short, text\nis text, mostly\n")
    assert shown(load(tmp_path / "export")) == "he met his fiancée it rained today"
    assert shown(load(tmp_path / "prose")) == "in short text | is text mostly"


def test_options_settle_what_the_file_cannot_say(tmp_path):
    (tmp_path / "old").write_bytes(TEXT.encode("cp1252"))
    assert shown(load(tmp_path / "old", encoding="cp1252")) == CLEAN
    (tmp_path / "marked").write_bytes(TEXT.encode("utf-16"))
    assert shown(load(tmp_path / "marked", encoding="cp1252")) == CLEAN
    (tmp_path / "records").write_bytes(jsonl("text"))
    assert shown(load(tmp_path / "records", text_field="id")) == "d0 | d1 | d2"
    with pytest.raises(InputError, match=r"no field 'body'.*id, text"):
        load(tmp_path / "records", text_field="body")


def test_folders_are_read_in_sorted_order_and_say_what_they_skip(tmp_path):
    files = {
        "c.txt": LINES[2],
        "b/x/deep.txt": LINES[1],
        "a.txt": LINES[0],
        ".notes": "x",
        "b/i.png": "\0\0\0\0",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "b/loop").symlink_to(tmp_path)
    for corpus in (load(tmp_path), load(tmp_path)):  # the second comes from the cache
        assert shown(corpus) == CLEAN
        assert all(name in " ".join(corpus.warnings) for name in (".notes", "i.png", "loop"))
    assert shown(load(tmp_path / "c.txt", tmp_path / "a.txt")).startswith("fin | the")


def test_standard_input_and_pipes(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(ORDINARY["gzip.txt"])))
    assert shown(load("-")) == CLEAN
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_text, args=(TEXT,), daemon=True).start()
    assert shown(load(tmp_path / "pipe")) == CLEAN


def test_a_wikipedia_dump_loses_its_markup(tmp_path):
    dump = datapath("enwiki-table-markup.xml.bz2")
    corpus = load(dump)
    assert corpus.facts.tokens_read > 5_000
    assert not {"mediawiki", "ref", "nbsp", "colspan", "timestamp"} & set(corpus.vocabulary.words)
    with bz2.open(dump) as whole:
        (tmp_path / "cut.xml").write_bytes(whole.read(50_000))
    with pytest.raises(InputError, match="damaged or cut off"):
        load(tmp_path / "cut.xml")


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("A fine film.<br />See it &amp; weep.", "markup, such as <br />"),
        ("\x1b[1;32mA fine film.\x1b[0m", r"markup, such as \x1b[1;32m"),
        ("他是一名医生而她是一名护士。", "without spaces"),
        ("เขาเป็นหมอและเธอเป็นพยาบาลที่โรงพยาบาล", "without spaces"),
        ("他 是 一名 医生 and 3 < 4 > 2", None),
    ],
)
def test_text_that_is_not_ready_gets_a_warning(tmp_path, text, warning):
    (tmp_path / "text").write_text(text)
    found = load(tmp_path / "text").warnings
    assert [warning in text for text in found] == ([True] if warning else [])


@pytest.fixture
def gensim_data(tmp_path, monkeypatch):
    """A local stand-in for the site that gensim's downloader uses."""
    (site := tmp_path / "site/text8").mkdir(parents=True)
    (site / "text8.gz").write_bytes(content := gzip.compress(b" anarchism originated as a term"))
    (site / "__init__.py").write_text("")
    entry = {"file_name": "text8.gz", "parts": 1, "checksum": hashlib.md5(content).hexdigest()}
    (site.parent / "list.json").write_text(json.dumps({"corpora": {"text8": entry}, "models": {}}))
    handler = partial(SimpleHTTPRequestHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path / "gensim-data"))
        monkeypatch.setattr(downloader, "DOWNLOAD_BASE_URL", url)
        monkeypatch.setattr(downloader._load_info, "__defaults__", (f"{url}/list.json", "utf-8"))
        monkeypatch.chdir(tmp_path)
        yield site
        server.shutdown()


def test_text8_is_downloaded_once(gensim_data):
    assert shown(load("text8")) == "anarchism originated as a term"
    (gensim_data / "text8.gz").unlink()
    assert load("text8").facts.tokens_read == 5


def test_a_failed_download_says_what_to_do(gensim_data):
    (gensim_data / "text8.gz").write_bytes(b"something else")
    with pytest.raises(InputError, match="download text8 yourself"):
        load("text8")


@pytest.mark.parametrize("encoding", ["utf-32", "utf-32-be", "utf-16-le", "cp1252"])
def test_a_named_encoding(tmp_path, encoding):
    (tmp_path / "text").write_bytes(TEXT.encode(encoding))
    assert shown(load(tmp_path / "text", encoding=encoding)) == CLEAN
