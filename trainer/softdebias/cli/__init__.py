"""The command line: messages and exit codes. Heavy imports wait until a command runs."""

import gc
import logging
import os
import sys
import textwrap
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from softdebias.cli.arguments import build_parser, with_values_attached
from softdebias.cli.default_out import claim_folder, release_folder
from softdebias.cli.stopping import exiting_on_stop
from softdebias.errors import InputError, SoftdebiasError, printable
from softdebias.io.forks import allow_forks
from softdebias.notices import log, tell

FAILED = 1
BAD_INPUT = 2
NOT_MET = 3
_OBJECTS_A_COLLECTION = 200_000
_TRAINING = ("train", "sweep", "demo")
_OPEN_ENDED = {"inspect": "asked", "compare": "variants"}  # the argument that takes further values


class _Notices(logging.Handler):
    """A log handler that prints to stderr, and wraps and labels warnings."""

    def emit(self, record: logging.LogRecord) -> None:
        """Print one message without breaking a progress bar."""
        from tqdm import tqdm

        text = record.getMessage()
        if record.levelno >= logging.WARNING:
            lines = textwrap.wrap(
                f"warning: {text}", 98, break_long_words=False, break_on_hyphens=False
            )
            text = "\n  ".join(lines)
        with suppress(OSError):  # a full or closed log must not end the work
            if sys.stderr.isatty():
                tqdm.write(text, sys.stderr)  # above any progress bar
            else:
                print(text, file=sys.stderr, flush=True)


def program() -> int:
    """Run the command in a process of its own, which it may tune as no library call could."""
    allow_forks()
    if any(command in sys.argv[1:2] for command in _TRAINING):
        # They give BLAS one thread, and its others would spin for a while after each import.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make a million objects that last. Searching them for cycles again and again, and once
    # more on exit, would take seconds.
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    try:
        return main()
    finally:
        gc.freeze()


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command that `argv` names, and return its exit code."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # the shell closed it
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    argv = with_values_attached(sys.argv[1:] if argv is None else argv)
    arguments, unknown = build_parser().parse_known_args(argv)
    # argparse takes no further positional after a flag, as in: inspect VECTORS --json nurse
    if (more := _OPEN_ENDED.get(arguments.command)) and not any(u[:1] == "-" for u in unknown):
        getattr(arguments, more).extend(unknown)
    elif unknown:
        flag = "--help-all" if "help_all" in arguments else "--help"
        mend = f"`softdebias {arguments.command} {flag}` lists what it does."
        return _fail(f"error: {arguments.command} does not take {unknown[0]}. {mend}", BAD_INPUT)
    needs_folder = "out" in arguments and arguments.out is None
    if needs_folder and getattr(arguments, "resume", False):
        return _fail("error: --resume: this needs the run's folder. Add --out DIR.", BAD_INPUT)
    leads = os.environ.get("RANK", "0") == "0"  # under torchrun, no other process writes or logs
    then_resume = " Run the same command with --resume to go on." if "resume" in arguments else ""
    claimed = None
    handler = _Notices()
    log.addHandler(handler)
    level_before = log.level
    level = logging.DEBUG if getattr(arguments, "verbose", False) else logging.INFO
    log.setLevel(level if leads else logging.ERROR)
    if hasattr(sys.stdout, "reconfigure"):  # a word must not crash a console that lacks its letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if needs_folder and leads:
            arguments.out = claimed = claim_folder(arguments.command)
            then_resume = then_resume.replace("--resume", f"--out {claimed} --resume")
            tell(f"Writing to {claimed}.")
        with exiting_on_stop(f"softdebias: stopped.{then_resume}"), ExitStack() as stack:
            if arguments.command in _TRAINING and "RANK" not in os.environ:
                from softdebias.cli.head_start import tokenised_ahead

                stack.enter_context(tokenised_ahead(arguments))
            from softdebias.cli import commands

            code = int(getattr(commands, arguments.command)(arguments) or 0)
            sys.stdout.flush()
            return code
    except SoftdebiasError as error:
        return _fail(f"error: {error}", BAD_INPUT if isinstance(error, InputError) else FAILED)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except OSError as error:
        place = error.filename or getattr(arguments, "out", None) or "softdebias"
        mend = "Check the path, its permissions and the free disk space."
        return _fail(f"error: {place}: {error.strerror or error}. {mend}{then_resume}", FAILED)
    except MemoryError:
        return _fail("error: out of memory. Lower --dim or --limit, or raise --min-count.", FAILED)
    finally:
        log.removeHandler(handler)
        log.setLevel(level_before)
        if claimed:
            release_folder(claimed)


def _fail(message: str, code: int) -> int:
    """Print the message to stderr, and return the exit code."""
    print(f"softdebias: {printable(message)}", file=sys.stderr)
    return code
