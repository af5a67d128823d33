"""`convert`: the same vectors in another format. `debias` writes through this too."""

from pathlib import Path

from softdebias.config import Config
from softdebias.config.options import TOKEN_OPTIONS
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.reading import VectorSource
from softdebias.embedding.writing import is_binary_name, require_writable_keys, write_vectors
from softdebias.errors import InputError
from softdebias.io.writing import exists_already
from softdebias.notices import warn


class Output:
    """Where and how to write, checked before any work."""

    def __init__(self, path: Path, source: VectorSource, config: Config) -> None:
        if path.exists():
            raise exists_already(path)
        self._path = path
        self._source_name = source.name
        self.is_folder = config.format == "model2vec"
        try:
            if not self.is_folder:
                is_binary_name(path)
        except InputError:
            if config.format or not source.is_model:  # a model stays one, unless the name says not
                raise
            self.is_folder = True
        self._unfit = ["--limit"] if source.limit else []
        self._unfit += [f"--{key}" for key in TOKEN_OPTIONS if getattr(config, key)]

    def check(self, embedding: Embedding) -> None:
        if not self.is_folder:
            require_writable_keys(self._source_name, embedding.vocabulary.words)
            if embedding.model:
                warn(f"{self._path} gets only the model's whole words, and none of its pieces.")
        elif embedding.model and self._unfit:
            problem = "a static model is written whole, with its own tokenizer"
            raise InputError(self._unfit[0], f"{problem}. Leave this option out.")
        elif embedding.model:
            embedding.model.require_no_head()

    def write(self, embedding: Embedding) -> None:
        if not self.is_folder:
            write_vectors(self._path, embedding, new=True)
            return
        from softdebias.embedding.model_writing import write_model  # it takes a while to import

        write_model(self._path, embedding)


def convert(source: VectorSource, out: Path, config: Config) -> Embedding:
    output = Output(out, source, config)
    output.check(embedding := source.load(exact=True))
    output.write(embedding)
    return embedding
