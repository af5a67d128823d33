"""A short --help for a first job, and --help-all for every option."""

import argparse
from typing import Any

# The config's options that --help shows, on any command that has them.
_FIRST_JOB = {
    "words",
    "format",
    "task",
    "task_kind",
    "task_label",
    "task_class",
    "audit",
    "posthoc",
}
_FIRST_TRAINING = {
    *("lambda", "lambdas", "seeds", "epochs", "dim", "threads", "init"),
    *("text_field", "class_field", "language"),
}
_ON_VECTORS = {"neutral", "pairs", "benchmark", "encoding"}


def is_for_a_first_job(key: str, command: str) -> bool:
    """Return whether the command's short --help shows this option."""
    is_training = command in ("train", "sweep")
    return key in _FIRST_JOB | (_FIRST_TRAINING if is_training else _ON_VECTORS)


class ShowAll(argparse.Action):
    """The action of --help-all. Its `const` maps each hidden flag's action to its help text."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        for action, text in self.const.items():
            action.help = text
        parser.print_help()
        parser.exit()
