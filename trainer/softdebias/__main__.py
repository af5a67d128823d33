import sys

from softdebias.cli import program

sys.exit(program())
