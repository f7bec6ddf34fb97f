"""`python -m eigenscope`."""

import sys

from .cli import main

sys.exit(main())
