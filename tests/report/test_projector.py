"""The projector opens on the baseline."""

import re
import shutil

from google.protobuf import text_format
from tensorboard.plugins.projector import ProjectorConfig

import softdebias
from softdebias.api.conversions import keyed_vectors
from softdebias.embedding.embedding import Embedding
from softdebias.report.projector import number_the_names
from softdebias.words.vocabulary import Vocabulary
from synthetic import planted_embedding


def opened_first(summary):
    """TensorBoard's own rule: the most rows, and then the first name."""
    config = text_format.Parse((summary / "projector_config.pbtxt").read_text(), ProjectorConfig())
    return min(
        (-len((summary / one.tensor_path).read_text().splitlines()), one.tensor_name)
        for one in config.embeddings
    )[1]


def test_vectors_with_more_words_and_an_earlier_name_do_not_come_first(tmp_path):
    whole = planted_embedding()
    kept = [row for row, word in enumerate(whole.vocabulary.words) if word not in ("w0", "w1")]
    fewer = Embedding(Vocabulary([whole.vocabulary.words[r] for r in kept]), whole.vectors[kept])
    softdebias.compare(keyed_vectors(fewer), {"a": keyed_vectors(whole)}, tmp_path)
    assert opened_first(tmp_path / "summary").startswith("01. baseline (")


def test_names_without_numbers_get_them_once(sweep, tmp_path):
    summary = shutil.copytree(sweep.out / "summary", tmp_path / "summary")
    config = summary / "projector_config.pbtxt"
    numbered = config.read_text()
    config.write_text(re.sub(r'"\d\d\. ', '"', numbered))
    assert opened_first(summary).startswith("hard")
    for _ in range(2):
        number_the_names(summary)
        assert config.read_text() == numbered
    assert opened_first(summary).startswith("01. lambda-0 (")
