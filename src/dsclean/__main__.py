import sys

from dsclean.cli import main

sys.exit(main())
