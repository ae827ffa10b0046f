"""Peak memory of `zhiji import` on a large generated ChatGPT export: python -m benchmarks.import_memory

As in real exports, most of the bulk is tool output and hidden nodes, which are parsed and not encoded.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import uuid
import zipfile
from pathlib import Path
from typing import Any

SENTENCES = Path(__file__).parents[1] / "training" / "sentences"
TURNS = 5


def conversation(chance: random.Random, lines: list[str], at: float, tool_bytes: int) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    parent = None
    for step, role in enumerate(["user", "tool", "assistant"] * TURNS):
        count = {"user": 1, "assistant": 4, "tool": tool_bytes // TURNS // 100}[role]
        said = chance.choices(lines, k=count)
        key = str(uuid.UUID(int=chance.getrandbits(128)))
        sources = [{"url": f"https://example.org/{n}", "snippet": line} for n, line in enumerate(said[4::4])]
        message = {
            "id": key,
            "author": {"role": role},
            "create_time": at + step,
            "content": {"content_type": "text", "parts": [" ".join(said)]},
            "metadata": {"search_results": sources},
        }
        mapping[key], parent = {"id": key, "parent": parent, "message": message}, key
    return {"id": parent, "create_time": at, "mapping": mapping, "current_node": parent}


def write_export(path: Path, megabytes: int, messages: int) -> int:
    """Returns the size of its conversations.json."""
    chance, written = random.Random(0), 0
    files = sorted(SENTENCES.glob("lasting_*_other.txt"))
    lines = [line for file in files for line in file.read_text(encoding="utf-8").splitlines() if line[:1].isalpha()]
    count = messages // (2 * TURNS)
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w", force_zip64=True) as file,
    ):
        for number in range(count):
            share = max(0, megabytes * 10**6 - written) // (count - number)
            chat = conversation(chance, lines, 1.75e9 - number * 3600, share)
            written += file.write(f"{',' if number else '['}{json.dumps(chat)}".encode())
        file.write(b"]")
    return written


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--messages", type=int, default=20_000, help="how many the person and the assistant wrote")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        export = Path(folder, "export.zip")
        size = write_export(export, options.megabytes, options.messages)
        command = [sys.executable, "-m", "zhiji", "import", export, "--store", Path(folder, "store"), "--json"]
        output = subprocess.check_output(command, env=os.environ | {"ZHIJI_CONFIG_DIR": folder})
    if (added := json.loads(output)["added"]) != (written := options.messages // (2 * TURNS) * 2 * TURNS):
        sys.exit(f"No figure, since only {added:,} of {written:,} messages were imported.")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{size / 1e6:.0f} MB of JSON, {added:,} messages: peak memory {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
