"""Link prediction on random walks, against gensim's and over several seeds."""

import tempfile

import numpy as np
from gensim.models import Word2Vec

from harness import gensim_settings, print_table, write_tokens
from settings import CPU, SEQUENCES, load
from softdebias.geometry import unit
from softdebias.skipgram.loop import Trainer
from softdebias.threads import own_threads

SEEDS = 5


def walk_row(name):
    """The mean AUC over the seeds, as ours and then gensim's."""
    generate, options = SEQUENCES[name]
    lines, task = generate()
    corpus, config = load(lines, options | {"min_count": 1})
    trainer = Trainer(corpus, config, CPU)
    scores = []
    for seed in range(SEEDS):
        state = trainer.initial_state(seed)
        list(trainer.train(state))
        with tempfile.TemporaryDirectory() as scratch:
            theirs = Word2Vec(
                corpus_file=write_tokens(corpus, scratch),
                **gensim_settings(config),
                workers=1,
                epochs=config.epochs,
                seed=seed + 1,  # from gensim's default
            )
        both = state.model.inputs.numpy(), theirs.wv[list(corpus.vocabulary.words)]
        scores.append([task(corpus.vocabulary.rows, unit(vectors)) for vectors in both])
    return [name, *np.mean(scores, axis=0).tolist()]


def main():
    with own_threads(1):
        rows = [walk_row(name) for name in SEQUENCES if name.startswith("walks")]
    print_table(["Random walks", "AUC", "gensim"], rows)


if __name__ == "__main__":
    main()
