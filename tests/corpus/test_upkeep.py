"""The cache is closed to other users, forgets in time, and touches only what is its own."""

import io
import os
import shutil
import stat
import sys
import threading
import time
from types import SimpleNamespace

import pytest

from small_text import CLEAN, TEXT, load, shown
from softdebias.config import Config
from softdebias.corpus import cache, upkeep
from softdebias.corpus.sources import Sentences

KEY = "0123456789abcdef" * 2
TOO_OLD = upkeep.KEPT_DAYS + 1


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SOFTDEBIAS_CACHE", str(tmp_path / "cache"))
    umask = os.umask(0o022)
    yield tmp_path / "cache"
    os.umask(umask)


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text").write_text(TEXT)
    return tmp_path / "text"


def modes(folder):
    return {stat.filemode(path.stat().st_mode) for path in (folder, *folder.rglob("*"))}


def age(folder, days):
    then = time.time() - days * 24 * 3600
    for path in (folder, *folder.rglob("*")):
        os.utime(path, (then, then))


def made(folder, *names, days=0):
    folder.mkdir(parents=True)
    for name in names:
        (folder / name).touch()
    age(folder, days)
    return folder


def test_a_new_cache_is_private(folder, text):
    load(text)
    assert modes(folder) == {"drwx------", "-rw-------"}


@pytest.mark.parametrize("is_default", [True, False])
def test_an_earlier_releases_entries_become_private(folder, text, monkeypatch, is_default):
    if is_default:
        monkeypatch.delenv("SOFTDEBIAS_CACHE")
        monkeypatch.setattr(cache.platformdirs, "user_cache_path", lambda _: folder)
    entry = made(folder / KEY, "index.json", "tokens.int32")
    assert modes(entry) == {"drwxr-xr-x", "-rw-r--r--"}
    load(text)
    assert modes(entry) == {"drwx------", "-rw-------"}
    assert stat.S_IMODE(folder.stat().st_mode) == (0o700 if is_default else 0o755)


@pytest.mark.parametrize("days", [upkeep.KEPT_DAYS - 1, TOO_OLD])
def test_unused_entries_and_what_a_kill_left_go_in_time(folder, text, days):
    entry = made(folder / KEY, "index.json", "tokens.int32", "labels.uint8", days=days)
    scratch = made(folder / f"partial-{KEY}", "stream-0", "words.sqlite", days=days)
    load(text)
    assert [entry.exists(), scratch.exists()] == [days != TOO_OLD] * 2


def test_all_that_a_killed_process_can_leave_is_known(folder, tmp_path, monkeypatch):
    records = b'{"text": "a b", "kind": 1}\n{"text": "b c", "kind": 2}'
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(records)))
    left = tmp_path / "other" / f"partial-{KEY}"
    monkeypatch.setattr("softdebias.io.scratch._remove", lambda path: shutil.move(path, left))
    load("-", class_field="kind")
    age(left, TOO_OLD)
    upkeep.tidy(left.parent, left.stat().st_uid)
    assert not left.exists()


def test_use_keeps_an_entry_and_writing_keeps_a_scratch_folder(folder, text):
    load(text)
    (entry,) = folder.iterdir()
    age(entry, upkeep.KEPT_DAYS - 1)
    scratch = made(folder / f"partial-{KEY}", "stream-0", days=TOO_OLD)
    (scratch / "stream-0").write_text("more")
    load(text)
    assert entry.stat().st_mtime > time.time() - 3600
    assert scratch.exists()


def test_a_run_outlives_its_entry(folder, text):
    corpus = load(text)
    age(folder, TOO_OLD)
    upkeep.tidy(folder, folder.stat().st_uid)
    assert not list(folder.iterdir())
    assert shown(corpus) == CLEAN


def test_what_is_not_ours_is_left_alone(folder, text, tmp_path):
    others = [
        made(folder / "saved", "index.json", "tokens.int32", days=TOO_OLD),
        made(folder / KEY, "index.json", days=TOO_OLD),
        made(folder / ("a" * 32), "index.json", "tokens.int32", "notes", days=TOO_OLD),
        made(folder / "partial-download", "corpus", days=TOO_OLD),
        made(folder / f"partial-{KEY}", "run.json", days=TOO_OLD),
        made(tmp_path / "linked", "index.json", "tokens.int32"),
    ]
    (folder / ("b" * 32)).symlink_to(tmp_path / "linked")
    (folder / ("c" * 32)).touch()
    load(text)
    others.append(made(folder / ("d" * 32), "index.json", "tokens.int32", days=TOO_OLD))
    upkeep.tidy(folder, owner=folder.stat().st_uid + 1)
    assert all(modes(other) == {"drwxr-xr-x", "-rw-r--r--"} for other in others)


@pytest.mark.parametrize("source", ["sentences", "standard input", "pipe", "file"])
def test_only_files_leave_a_copy(folder, text, tmp_path, monkeypatch, source):
    if source == "sentences":
        corpus = cache.load_corpus(Sentences([TEXT]), Config(min_count=1, holdout=0))
    elif source == "standard input":
        monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(TEXT.encode())))
        corpus = load(text, "-")
    elif source == "pipe":
        os.mkfifo(pipe := tmp_path / "pipe")
        threading.Thread(target=pipe.write_text, args=(TEXT,), daemon=True).start()
        corpus = load(pipe)
    else:
        corpus = load(text)
    assert shown(corpus).endswith(CLEAN)
    assert len(list(folder.iterdir())) == (source == "file")
