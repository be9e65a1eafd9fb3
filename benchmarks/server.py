"""The server under `wrk` on loopback: `/parse` beside two empty endpoints, with errors and memory.

    python benchmarks/server.py MODEL CORPUS [--seconds 60] [--connections 64]

Each request to `/parse` is one sentence of the corpus, in turn. `/version` is an ordinary FastAPI route.
`/health`, like the parsing routes, skips FastAPI's dependency handling, so it is the stricter yardstick.
It needs Linux and `wrk`.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from markdown_table import print_header, print_row

import fstslu

EMPTY = ("/version", "/health")
SAMPLES = 6
SCRIPT = """
local requests, at = {}, 0
function init(args)
  for body in io.lines(args[1]) do
    local method = body == "" and "GET" or "POST"
    local headers = body == "" and {} or {["Content-Type"] = "application/json"}
    requests[#requests + 1] = wrk.format(method, nil, headers, body ~= "" and body or nil)
  end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
function done(summary, latency)
  local it = summary.errors
  print(summary.requests, summary.duration, it.connect + it.read + it.write + it.status + it.timeout,
        latency:percentile(50), latency:percentile(99))
end
"""


class Load(NamedTuple):
    """Times are in microseconds, and memory is the resident size in MB at even intervals."""

    requests: float
    duration: float
    errors: float
    median: float
    slow: float
    processor: float
    memory: list[float]

    @property
    def rate(self) -> float:
        return 1e6 * self.requests / self.duration


def resident_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def processor_microseconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return 1e6 * (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def load(pid: int, url: str, bodies: list[str], seconds: int, connections: int) -> Load:
    with tempfile.TemporaryDirectory() as folder:
        script, lines = Path(folder, "requests.lua"), Path(folder, "bodies")
        script.write_text(SCRIPT)
        lines.write_text("".join(f"{body}\n" for body in bodies))
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", f"-s{script}", url, "--", str(lines)]
        before, memory = processor_microseconds(pid), [resident_megabytes(pid)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
            for _ in range(SAMPLES):
                time.sleep(seconds / SAMPLES)
                memory.append(resident_megabytes(pid))
            output = wrk.communicate()[0]
    if wrk.returncode:
        sys.exit("wrk failed")
    return Load(*map(float, output.splitlines()[-1].split()), processor_microseconds(pid) - before, memory)


def measure(pid: int, url: str, bodies: list[str], seconds: int, connections: int) -> None:
    # The first pass over the sentences fills the caches of words.
    load(pid, f"{url}/parse", bodies, 2, connections)
    times = "Median ms", "99% ms", "CPU µs a request"
    print_header("Endpoint", "Requests/s", *(f"Of `{it}`" for it in EMPTY), *times, "Errors", "Memory, MB")
    sent = {path: [""] for path in EMPTY} | {"/parse": bodies, "/model/parse": bodies}
    results = {path: load(pid, url + path, lines, seconds, connections) for path, lines in sent.items()}
    for path, result in results.items():
        print_row(
            f"`{path}`",
            f"{result.rate:,.0f}",
            *(f"{result.rate / results[empty].rate:.0%}" for empty in EMPTY),
            f"{result.median / 1000:.1f}",
            f"{result.slow / 1000:.1f}",
            f"{result.processor / result.requests:.0f}",
            f"{result.errors:.0f}",
            " ".join(f"{size:.0f}" for size in result.memory),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpus")
    parser.add_argument("--seconds", type=int, default=60, help="for each endpoint")
    parser.add_argument("--connections", type=int, default=64)
    options = parser.parse_args()
    if not shutil.which("wrk"):
        sys.exit("this benchmark needs wrk: apt-get install wrk")
    bodies = [json.dumps({"text": line.text}) for line in fstslu.read_corpus(options.corpus)]
    command = [sys.executable, "-m", "fstslu", "serve", "-m", options.model, "--port", "0"]
    environment = {name: value for name, value in os.environ.items() if name != "FSTSLU_TOKEN"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            for line in server.stderr:
                if ready := re.match(r"Serving .* on (http://\S+)", line):
                    measure(server.pid, ready[1], bodies, options.seconds, options.connections)
                    return
                sys.stderr.write(line)
            sys.exit("the server did not start")
        finally:
            server.terminate()
            sys.stderr.write(server.stderr.read())


if __name__ == "__main__":
    main()
