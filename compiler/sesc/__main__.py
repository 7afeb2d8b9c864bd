import sys

from sesc.cli.main import program

sys.exit(program())
