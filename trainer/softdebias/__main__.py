import sys

from softdebias.cli import main

sys.exit(main())
