import sys

from sesc.cli.main import main

sys.exit(main())
