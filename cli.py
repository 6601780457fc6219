"""Runs the command line from a checkout: python cli.py --help"""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parent / "sql"))
    from roughsql.cli import main

    main()
