"""Zhiji and its peers, side by side: `python -m benchmarks.compare DATA_FOLDER`. See docs/benchmarks.md."""

import argparse
import json
import os
import platform
import subprocess
import sys
from pathlib import Path

from benchmarks.comparison import side_by_side, zhiji_alone
from benchmarks.comparison.chart import chart
from benchmarks.comparison.encoders import RUNTIMES
from benchmarks.comparison.people import filled_store
from benchmarks.comparison.processes import default_cache, isolate, measure, peer_environment
from benchmarks.comparison.systems import ENCODER, ZHIJI, runnable_peers
from benchmarks.comparison.tables import HUGE, LARGE, SMALL, Results, fastest_peer, tables

_ALONE = {
    "proxy": (zhiji_alone.proxy_milliseconds, SMALL),
    "first-token": (zhiji_alone.slowest_first_token_milliseconds, SMALL),
    "first-turn": (zhiji_alone.first_turn_seconds, LARGE),
    "one-shot": (zhiji_alone.one_shot_seconds, SMALL),
    "memory": (zhiji_alone.server_megabytes, LARGE),
}
ROWS = ["recall", "speed", *_ALONE, str(LARGE), str(HUGE)]


def recall(data: Path, cache: Path) -> Results:
    peers = peer_environment(cache)
    names = measure(runnable_peers, inside=peers)
    scores = {ZHIJI: measure(side_by_side.recall, ZHIJI, data, cache)}
    return scores | {name: measure(side_by_side.recall, name, data, cache, inside=peers) for name in names}


def speed(data: Path, cache: Path) -> Results:
    peers, (pytorch, int8) = peer_environment(cache), RUNTIMES
    names = measure(runnable_peers, inside=peers)
    figures = {ZHIJI: measure(side_by_side.speed, ZHIJI, data, int8)}
    figures |= {name: measure(side_by_side.speed, name, data, pytorch, inside=peers) for name in names}
    fastest = fastest_peer(figures, "recall")
    return figures | {
        f"{fastest}, int8 encoder": measure(side_by_side.speed, fastest, data, int8, borrowing=peers),
        f"{ENCODER}, {pytorch}": measure(side_by_side.speed, ENCODER, data, pytorch, inside=peers),
        f"{ENCODER}, {int8}": measure(side_by_side.speed, ENCODER, data, int8),
    }


def measure_row(row: str, data: Path, cache: Path) -> object:
    if row in _ALONE:
        task, count = _ALONE[row]
        return measure(task, filled_store(cache, count))
    if row.isdigit():
        stores = [filled_store(cache, count) for count in (SMALL, int(row))]
        return [measure(zhiji_alone.turn_milliseconds, store) for store in stores]
    return recall(data, cache) if row == "recall" else speed(data, cache)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with recall/*.jsonl")
    parser.add_argument("--only", nargs="+", choices=ROWS, default=ROWS, metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--cache", type=Path, default=default_cache(), help="for the peers, vectors and large stores")
    parser.add_argument("--results", type=Path, help="a JSON file that gathers rows over several runs")
    parser.add_argument("--chart", type=Path, help="where to write the SVG; by default, in the cache folder")
    arguments = parser.parse_args()
    data, cache, gathered = arguments.data.resolve(), arguments.cache.resolve(), arguments.results
    if not (data / "recall" / f"{side_by_side.SPEED_SET}.jsonl").is_file():
        parser.error(f"{data} has no recall/{side_by_side.SPEED_SET}.jsonl")
    isolate(cache)
    results: Results = json.loads(gathered.read_bytes()) if gathered and gathered.exists() else {}
    failed = []
    for row in arguments.only:
        results.pop(row, None)
        try:
            results[row] = measure_row(row, data, cache)
        except subprocess.CalledProcessError:  # Its cause has been printed, and the other rows are still worth having.
            failed.append(row)
        if gathered:
            gathered.write_text(json.dumps(results, indent=2), encoding="utf-8")
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print(tables(results))
    if results.keys() & {"recall", "speed"}:
        (path := arguments.chart or cache / "comparison.svg").write_text(chart(results), encoding="utf-8")
        print(f"Wrote {path}.", file=sys.stderr)
    if failed:
        sys.exit(f"These rows failed, as shown above: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
