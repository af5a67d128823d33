"""What a killed process left is removed by the next one, and nothing else is."""

import errno
import fcntl
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager

import pytest

from small_text import TEXT, load
from softdebias.corpus import upkeep
from softdebias.errors import InputError
from softdebias.io import leftovers, scratch
from softdebias.io.scratch import scratch_folder
from softdebias.io.writing import atomic_path, write_bytes
from softdebias.store.folder import RunFolder

WRITER = """
import sys
from contextlib import ExitStack
from pathlib import Path
from softdebias.io.scratch import scratch_folder
from softdebias.io.writing import atomic_path
with ExitStack() as stack:
    for parent in map(Path, sys.argv[1:]):
        (stack.enter_context(scratch_folder(parent)) / "stream-0").write_text("private")
        partial = stack.enter_context(atomic_path(parent / "v.txt"))
        partial.with_name(".tmpA1b2C3").touch()  # as safetensors writes
        partial.with_name(".tmpA1b2C3").replace(partial)
    print(flush=True)
    sys.stdin.read()
"""


@contextmanager
def writing_until_killed(*parents):
    for parent in parents:
        parent.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-c", WRITER, *parents]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        try:
            yield
        finally:
            process.kill()


def left_in(folder):
    return list(folder.rglob("*partial*"))


def test_a_write_removes_the_leftovers_beside_it_but_not_a_live_writers_files(tmp_path):
    with writing_until_killed(tmp_path):
        write_bytes(tmp_path / "other", b"")
        assert len(left_in(tmp_path)) == 2
    assert len(left_in(tmp_path)) == 2
    write_bytes(tmp_path / "other", b"")
    assert list(tmp_path.iterdir()) == [tmp_path / "other"]


def test_reading_a_corpus_clears_the_cache_and_the_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SOFTDEBIAS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    (tmp_path / "text").write_text(TEXT)
    with writing_until_killed(tmp_path / "cache", tmp_path / "temporary"):
        for path in (tmp_path / "cache").rglob("*"):
            os.utime(path, (0, 0))  # no age outweighs a lock
        load(tmp_path / "text")
        assert len(left_in(tmp_path)) == 4
    load(tmp_path / "text")
    assert not left_in(tmp_path)


def test_locking_a_run_clears_all_its_folders(tmp_path):
    run = RunFolder(tmp_path)
    folders = (run.root, run.model, run.checkpoints, run.variant_model("hard", 0))
    with writing_until_killed(*folders), run.locked():
        assert len(left_in(tmp_path)) == 8
    (run.model / ".README.md.7.partial").touch()
    (run.root / ".notes.partial").touch()
    with run.locked():
        assert left_in(tmp_path) == [run.root / ".notes.partial"]


def test_a_process_keeps_its_own_folders(tmp_path):
    with scratch_folder(tmp_path) as first, atomic_path(tmp_path / "v") as second:
        leftovers.remove_leftovers(tmp_path)
        assert first.exists() and second.exists()


@pytest.mark.parametrize(
    ("differs", "is_old", "goes"),
    [
        ((), False, True),
        (("machine",), False, True),  # another container
        (("boot", "mount"), True, True),  # before a restart
        (("boot",), False, False),  # a clone of this machine
        (("machine", "boot"), True, False),
        (("mount",), True, False),
    ],
)
def test_a_free_lock_counts_only_where_it_was_taken(tmp_path, differs, is_old, goes):
    here = leftovers._origin(tmp_path)
    there = here._replace(
        **{name: "".join("01"[one == "0"] for one in getattr(here, name)) for name in differs}
    )
    (folder := tmp_path / f"partial-{''.join(there)}{'0' * 12}").mkdir()
    if is_old:
        os.utime(folder, (0, 0))
    leftovers.remove_leftovers(tmp_path)
    assert folder.exists() != goes


def test_what_is_not_ours_stays(tmp_path):
    (tmp_path / "kept/inner").mkdir(parents=True)
    (tmp_path / f"partial-{leftovers.new_key(tmp_path)}").symlink_to(tmp_path / "kept")
    (tmp_path / f"partial-{leftovers.new_key(tmp_path)}").touch()
    for name in ("partial-download", f"partial-{'0' * 32}", ".v.txt.7.partial"):
        (tmp_path / name).mkdir()
    before = set(tmp_path.rglob("*"))
    leftovers.remove_leftovers(tmp_path)
    assert set(tmp_path.rglob("*")) == before


def test_a_folder_that_could_not_be_locked_is_never_taken_for_a_leftover(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    with scratch_folder(tmp_path) as folder:
        monkeypatch.undo()
        leftovers.remove_leftovers(tmp_path)
        assert left_in(tmp_path) == [folder]
    assert not left_in(tmp_path)


def test_a_folder_that_is_removed_before_its_lock_is_made_again(tmp_path, monkeypatch):
    def too_late(folder, wait):
        monkeypatch.undo()
        leftovers.remove_leftovers(tmp_path)
        assert not folder.exists()
        return leftovers.locking(folder, wait)

    monkeypatch.setattr(scratch, "locking", too_late)
    with scratch_folder(tmp_path) as folder:
        assert leftovers.is_locked(folder)


@pytest.mark.parametrize("has_links", [True, False])
def test_a_new_file_replaces_nothing(tmp_path, monkeypatch, has_links):
    def refuse(*_):
        raise PermissionError

    if not has_links:
        monkeypatch.setattr(os, "link", refuse)
    write_bytes(tmp_path / "v", b"first", new=True)
    with pytest.raises(InputError, match="exists already"):
        write_bytes(tmp_path / "v", b"second", new=True)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"first"]


def test_tidying_opens_only_the_entries_that_it_may_change(tmp_path, monkeypatch):
    fresh, old = tmp_path / ("a" * 32), tmp_path / ("b" * 32)
    for entry in (fresh, old):
        entry.mkdir(mode=0o700)
    os.utime(old, (0, 0))
    opened = []
    monkeypatch.setattr(upkeep, "_is_ours", lambda folder, _: opened.append(folder))
    upkeep.tidy(tmp_path, os.getuid())
    assert opened == [old]
