"""Runs one trial on stores and servers of its own, prints what it checked, and exits with 1 if anything failed."""

import argparse
import inspect
import sys
from importlib import import_module

from tests.stress.ground import DATABASES, Ground

NAMES = ("kills", "sharing", "load", "faults", "carving", "stalls", "oversize", "fuzz", "sizing")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.stress", description=__doc__, add_help=len(sys.argv) <= 2)
    parser.add_argument("name", choices=NAMES)
    chosen, rest = parser.parse_known_args()
    trial = import_module(f"tests.stress.{chosen.name}")
    parser = argparse.ArgumentParser(prog=f"python -m tests.stress {chosen.name}", description=trial.__doc__)
    parser.add_argument("--database", choices=DATABASES, default=DATABASES[0])
    for name, default in (inspect.getfullargspec(trial.run).kwonlydefaults or {}).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default, help="%(default)s")
    sizes = vars(parser.parse_args(rest))
    with Ground.of_its_own(sizes.pop("database")) as ground:
        trial.run(ground, **sizes)
    return 1 if ground.violations else 0


if __name__ == "__main__":
    sys.exit(main())
