"""A corpus in any ordinary form gives the same tokens as the clean file."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import shutil
import sys
import threading
import zipfile
from types import SimpleNamespace

import pyarrow.parquet
import pytest
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st

from small_text import CLEAN, LINES, TEXT, load, shown
from softdebias.corpus import records, sources, wikipedia
from softdebias.corpus.formats import Reading
from softdebias.errors import InputError
from softdebias.io import reading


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
    moments = pyarrow.array([1, 2, 3], pyarrow.timestamp("ns"))
    pyarrow.parquet.write_table(pyarrow.table({"n": moments, "body": LINES}), out := io.BytesIO())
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
    "two header rows.csv": table(["id", "text", "label"], above="Record,,Score\n"),
    "a list of texts": json.dumps({"id": "d1", "parts": [f"{line}\n" for line in LINES]}).encode(),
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
    "title and sections": (
        b'{"title": "a b c d", "parts": ["e f g h"]}',
        "--text-field: title, parts",
    ),
    "conllu": (b"# text = a\n" + b"1\ta\ta\tDET\tDT\t_\t0\troot\t_\t_\n" * 3, "CoNLL-U"),
    "endless json value": (b'{"text": "' + b"b" * 2_500_000 + b'"}', "over 1,000,000 characters"),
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


def test_folders_are_read_in_sorted_order_and_say_what_they_skip(tmp_path, caplog):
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
    for _ in range(2):  # the second comes from the cache
        caplog.clear()
        assert shown(load(tmp_path)) == CLEAN
        assert all(name in caplog.text for name in (".notes", "i.png", "loop"))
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
        (tmp_path / "cut.xml").write_bytes(whole.read(50_000) + b"</wrong>")
    with pytest.raises(InputError, match="damaged"):
        load(tmp_path / "cut.xml")


@pytest.mark.parametrize("encoding", ["utf-32", "utf-32-be", "utf-16-le", "cp1252"])
def test_a_named_encoding(tmp_path, encoding):
    (tmp_path / "text").write_bytes(TEXT.encode(encoding))
    assert shown(load(tmp_path / "text", encoding=encoding)) == CLEAN


def test_semicolons_inside_quoted_cells_do_not_outvote_the_header(tmp_path):
    cell = "a; b; c\n" * 9 + '"d"; e; f'
    csv.writer(text := io.StringIO()).writerows([("id", "text"), (0, cell), (1, cell)])
    (tmp_path / "table.csv").write_text(text.getvalue())
    (tmp_path / "plain").write_text(f"{cell}\n{cell}")
    assert shown(load(tmp_path / "table.csv")) == shown(load(tmp_path / "plain"))


def test_what_was_read_is_said_also_from_the_cache(tmp_path):
    (tmp_path / "a.csv").write_bytes(ORDINARY["semicolon.csv"])
    for _ in range(2):
        form, start = load(tmp_path / "a.csv").description
        assert "a table with the header 'id;Review;label', with the text in 'Review'" in form
        assert start.startswith("It starts: the café she said")


def test_a_folder_of_markup_says_why_it_has_no_words(tmp_path):
    (tmp_path / "novel.xml").write_text('<TEI xmlns="x"><p>Ein Roman</p></TEI>')
    with pytest.raises(InputError, match=r"no words, since .*novel.xml \(HTML, XML"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("language", "text", "tokens"),
    [
        ("fr", "L'homme dit qu\u2019elle part aujourd'hui", "l homme dit qu elle part aujourd'hui"),
        ("it", "dell'uomo un'attrice", "dell uomo un attrice"),
        (
            "de",
            "Lehrer*innen LehrerInnen, Lehrer:in: BERLIN",
            "lehrer_innen lehrer_innen lehrer_in berlin",
        ),
        ("tr", "\u0130şçi KADIN", "işçi kad\u0131n"),
        ("none", "L'homme Lehrer:in KADIN", "l'homme lehrer in kadin"),
    ],
)
def test_a_languages_rules(tmp_path, language, text, tokens):
    (tmp_path / "text").write_text(text)
    assert shown(load(tmp_path / "text", language=language)) == tokens


def test_redirects_and_categories_go_in_any_language(tmp_path, monkeypatch):
    page = "<page><title>T</title><ns>0</ns>{}<revision><text>{}</text></revision></page>"
    (tmp_path / "dump").write_text(
        '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/"><siteinfo><namespaces>'
        '<namespace key="14">Kategorie</namespace></namespaces></siteinfo>'
        + page.format("", "Der [[See]]\n[[Kategorie:Frau]]")
        + page.format('<redirect title="T" />', "#WEITERLEITUNG [[T]]")
        + "</mediawiki>"
    )
    assert shown(load(tmp_path / "dump")) == "der see"
    monkeypatch.setattr(wikipedia, "MAX_PAGE_BYTES", 99)
    with pytest.raises(InputError, match="a page has over"):
        load(tmp_path / "dump", holdout=0.1)


def saved_records(path, texts):
    if path.suffix == ".jsonl":
        path.write_text(
            "".join(json.dumps({"id": 'a"b', "text": t, "n": [1]}) + "\n" for t in texts)
        )
    else:
        with path.open("w", newline="") as out:
            rows = [("id", "text", "n"), *(('a"b', text, 1) for text in texts)]
            csv.writer(out, delimiter="\t" if path.suffix == ".tsv" else ",").writerows(rows)
    return (p for _, r in Reading().records(sources.CorpusFile(path, path.name)) for p in r.text)


@given(
    st.lists(st.text('ab ,"\\\n\té\U0001f600', max_size=90), max_size=4),
    st.sampled_from(["r.jsonl", "r.csv", "r.tsv"]),
)
def test_a_value_keeps_its_words_wherever_it_is_cut(tmp_path, monkeypatch, texts, name):
    monkeypatch.setattr(records, "MAX_TOKEN", 20)
    monkeypatch.setattr(reading, "PART_BYTES", 7)
    monkeypatch.setattr(records, "PART_BYTES", 5)
    assert "".join(saved_records(tmp_path / name, texts)).split() == " ".join(texts).split()


@pytest.mark.parametrize("name", ["r.jsonl", "r.csv", "r.tsv"])
def test_a_record_past_the_limit_is_refused_by_its_line(tmp_path, monkeypatch, name):
    for module in ("corpus.records", "io.delimited"):
        monkeypatch.setattr(f"softdebias.{module}.MAX_RECORD", 1000)
    assert len("".join(saved_records(tmp_path / name, ["she left " * 100]))) > 890
    with pytest.raises(InputError, match=r"line \d: this line has over 1,000 characters"):
        list(saved_records(tmp_path / name, ["she left", "she left " * 200]))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "type,review\narticle,She went home late\nnews,He went home early\n"),
        ("a.csv", "review,stars\nShe went home late,NA\nHe went home early,4\n"),
        ("a.tsv", "pos\tShe went, home, late\nneg\tHe went, home, early\n"),
    ],
)
def test_no_record_is_taken_for_the_header(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert shown(load(tmp_path / name)).startswith("she went home late")


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_download_is_read_without_its_card_and_its_tables_of_numbers(tmp_path, is_zipped):
    (folder := tmp_path / "download").mkdir()
    (folder / "README.md").write_text("---\nlicense: mit\n---\nA dataset.")
    (folder / "dataset_info.json").write_text('{"description": "A dataset of news."}')
    (folder / "co_occurrences.txt").write_text("41\t49\t5.82\n19\t46\t35.66\n")
    (folder / "news.txt").write_text("she went home")
    path = shutil.make_archive(folder, "zip", folder) if is_zipped else folder
    assert shown(load(path)) == "she went home"


def test_a_folder_of_nothing_but_numbers_is_read(tmp_path):
    (tmp_path / "walks.txt").write_text("41 49 5\n")
    assert shown(load(tmp_path)) == "41 49 5"


def test_a_dump_that_is_cut_gives_its_whole_pages_and_says_so(tmp_path):
    page = "<page><ns>0</ns><revision><text>she went home</text></revision></page>"
    (tmp_path / "dump").write_text(f"<mediawiki>{page}{page[:40]}")
    corpus = load(tmp_path / "dump")
    assert shown(corpus) == "she went home"
    assert "cut off" in str(corpus.description)
