"""Corpora are downloaded and tokenised once, and never found stale or damaged."""

import gzip
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from gensim import downloader

from small_text import CLEAN, TEXT, load, shown
from softdebias.corpus import cache
from softdebias.errors import InputError


@pytest.fixture
def gensim_data(tmp_path, monkeypatch):
    """A local stand-in for the site that gensim's downloader uses."""
    (site := tmp_path / "site/text8").mkdir(parents=True)
    (site / "text8.gz").write_bytes(gzip.compress(b" anarchism originated as a term"))
    handler = partial(SimpleHTTPRequestHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path / "gensim-data"))
        monkeypatch.setattr(downloader, "DOWNLOAD_BASE_URL", url)
        monkeypatch.chdir(tmp_path)
        yield site
        server.shutdown()


def test_text8_is_downloaded_once(gensim_data):
    assert shown(load("text8")) == "anarchism originated as a term"
    (gensim_data / "text8.gz").unlink()
    assert load("text8").facts.tokens_read == 5


def test_a_deleted_archive_is_fetched_again(gensim_data):
    load("text8")
    Path(downloader.BASE_DIR, "text8/text8.gz").unlink()
    assert load("text8").facts.tokens_read == 5


def test_a_failed_download_gives_its_own_error_and_keeps_nothing(gensim_data):
    (gensim_data / "text8.gz").write_bytes(b"something else")
    with pytest.raises(InputError, match=r"Not a gzipped file.*download text8 yourself"):
        load("text8")
    (gensim_data / "text8.gz").unlink()
    with pytest.raises(InputError, match="HTTP Error 404"):
        load("text8")
    assert not list(Path(downloader.BASE_DIR, "text8").iterdir())


def test_a_damaged_cache_entry_is_built_again(tmp_path, monkeypatch):
    monkeypatch.setenv("SOFTDEBIAS_CACHE", str(tmp_path / "cache"))
    (tmp_path / "text").write_text(TEXT)
    load(tmp_path / "text")
    (tokens,) = tmp_path.glob("cache/*/tokens*")
    tokens.write_bytes(bytes(8) + tokens.read_bytes()[8:])
    corpus = load(tmp_path / "text")
    assert (shown(corpus), "damaged" in corpus.warnings[0]) == (CLEAN, True)


@pytest.mark.parametrize("fate", ["changed while", "no such file"])
def test_a_file_that_changes_while_it_is_read_is_named_and_not_cached(tmp_path, monkeypatch, fate):
    (path := tmp_path / "text").write_text(TEXT + fate)
    build = cache.build_corpus

    def meddle_and_build(*arguments):
        path.unlink() if fate == "no such file" else path.write_text("other words")
        return build(*arguments)

    with monkeypatch.context() as patch, pytest.raises(InputError, match=f"text: .*{fate}"):
        patch.setattr(cache, "build_corpus", meddle_and_build)
        load(path)
    path.write_text(TEXT + fate)
    assert shown(load(path)).startswith(CLEAN)
