"""Training in memory gives what a run's folder does."""

import pytest

import softdebias


@pytest.mark.parametrize(
    "options", [{}, {"decorrelation": 100, "after_warmup": "restart", "direction": "frozen"}]
)
def test_it_gives_the_bytes_of_a_run_and_writes_no_file(
    corpus, tmp_path, monkeypatch, no_views, options
):
    options = {"epochs": 1, "dim": 24, "device": "cpu", **options}
    stored = softdebias.train(corpus, tmp_path, **options)
    monkeypatch.setattr("os.fsync", lambda _: pytest.fail("a file was committed"))
    assert softdebias.train(corpus, **options).vectors.tobytes() == stored.vectors.tobytes()
