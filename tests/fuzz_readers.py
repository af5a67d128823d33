"""A coverage-guided fuzzer for the readers that we wrote. Any error but InputError is a finding.

pip install atheris
python tests/fuzz_readers.py -max_total_time=300 -timeout=20
"""

import contextlib
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["softdebias"]):
    from softdebias.attribute.loading import BUILT_IN_FOLDER, load_wordset
    from softdebias.config import Config
    from softdebias.config.loading import load_config
    from softdebias.corpus.counting import batches
    from softdebias.corpus.formats import Reading
    from softdebias.corpus.sources import CorpusFile
    from softdebias.embedding.reading import read_vectors
    from softdebias.errors import InputError
    from softdebias.experiment.chosen import chosen_tokenizer, chosen_wordset
    from softdebias.metrics.benchmarks import read_benchmark
    from softdebias.metrics.sembias import read_sembias
    from softdebias.metrics.task_texts import read_task

from evaluation import test_benchmarks
from vectors import test_vector_files
from wordsets import test_word_files

from corpus import test_corpus_files


def read_corpus(name):
    def read(path):
        records = Reading().records(CorpusFile(path, name))
        return list(batches(piece for _, record in records for piece in record.text))

    return read


def read_own_formats(path):
    if b"\0\0" not in path.read_bytes()[:8]:  # fastText's models are gensim's to read
        read_vectors(path)


CONFIGS = Path(__file__).parents[1] / "configs"
LISTS = [*test_word_files.PAIR_LISTS.values(), *test_word_files.JOB_LISTS.values()]
READERS = {
    read_own_formats: test_vector_files.ORDINARY.values(),
    read_corpus("corpus"): test_corpus_files.ORDINARY.values(),
    read_corpus("corpus.csv"): [test_corpus_files.ORDINARY["semicolon.csv"]],
    load_wordset: [*map(str.encode, LISTS), *map(Path.read_bytes, BUILT_IN_FOLDER.glob("[ar]*"))],
    lambda path: chosen_wordset(Config(pairs=str(path), pairs_columns="a,2")): map(
        str.encode, LISTS
    ),
    load_config: map(Path.read_bytes, CONFIGS.glob("*.toml")),
    lambda path: read_benchmark(path, None): map(str.encode, test_benchmarks.SAVED),
    lambda path: read_task(path, Config(task_label="a", task_class="b")): [
        b"text,a,b\nhe is,x,m\nshe is,y,f\n",
        b'{"text": "he is", "a": 1, "b": null}\n',
    ],
    lambda path: chosen_tokenizer(Config(phrases=str(path)))("a c++ b"): [b"C++\na b\n"],
    read_sembias: [b"king:queen\tdog:cat\tcup:lid\tdoctor:nurse\n"],
}


def main():
    scratch, readers = Path(tempfile.mkdtemp()), list(READERS)
    (seeds := scratch / "seeds").mkdir()
    for index, samples in enumerate(READERS.values()):
        for number, sample in enumerate(samples):
            (seeds / f"{index}-{number}").write_bytes(bytes([index]) + sample)

    def read_one(data):
        """The first byte picks the reader."""
        (scratch / "input").write_bytes(data[1:])
        with contextlib.suppress(InputError):
            readers[data[0] % len(readers) if data else 0](scratch / "input")

    atheris.Setup([*sys.argv, f"-artifact_prefix={scratch}/", str(seeds)], read_one)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
