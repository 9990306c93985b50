#!/usr/bin/env python3
"""Measure Terrane's speed, and print the tables of docs/performance.md.

Every ratio comes from runs made in turn, and is the median over the rounds. Run it on an otherwise idle machine.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
Row = tuple[str, str]

MILLION = """
duration = "1 min"
nodes.count = 1_000_000
mobility = { model = "random-waypoint", min_speed = "1 m/s", max_speed = "10 m/s" }
traffic.flows = [{ source = "all", destination = "broadcast", packets_per_s = 0.2857, jitter = 0.4286, bytes = 100 }]
"""
HUNT = """
duration = "1 min"
nodes.count = 10
terrain = { width = "500 m", height = "500 m" }
mobility = { model = "random-waypoint", min_speed = "1 m/s", max_speed = "20 m/s" }
mac.protocol = "ideal"
algorithm.think_time = "5 s"
"""
REVERSE_LINK = ["algorithm.name=reverse-link", "algorithm.think_time=10 s", "traffic={}"]


@dataclass
class Run:
    summary: dict[str, Any]
    peak_kib: int

    @property
    def wall_s(self) -> float:
        return float(self.summary["execution"]["wall_s"])

    @property
    def setup_s(self) -> float:
        return float(self.summary["execution"]["setup_s"])

    @property
    def frames(self) -> int:
        return int(self.summary["metrics"]["mac.frames_sent"])


class Bench:
    def __init__(self, program: Path, folder: Path, rounds: int) -> None:
        self.program, self.folder, self.rounds = program, folder, rounds

    def scenario(self, workload: str) -> Path:
        """`workload` is a name, with any options of workload.py."""
        folder = self.folder / workload.replace(" ", "")
        if not folder.exists():
            subprocess.run([sys.executable, HERE / "workload.py", *workload.split(), folder], check=True)
        return folder / "scenario.toml"

    def start(self, scenario: Path, *flags: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen([self.program, "run", scenario, "--json", *flags], stdout=subprocess.PIPE)

    def run(self, scenario: Path, *flags: str) -> Run:
        return finish(self.start(scenario, *flags))

    def median(self, measure: Callable[..., float], *arguments: object) -> str:
        values = [measure(*arguments) for _ in range(self.rounds)]
        digits = 0 if min(values) >= 100 else 1 if min(values) >= 10 else 2
        spread = f" ({min(values):.{digits}f} to {max(values):.{digits}f})" if len(values) > 1 else ""
        return f"{statistics.median(values):.{digits}f}{spread}"

    def time_ratio(self, scenario: Path, above: list[str], below: list[str]) -> float:
        first, second = self.run(scenario, *above), self.run(scenario, *below)
        if first.summary["fingerprint"] != second.summary["fingerprint"]:
            sys.exit(f"{above} and {below} give different results on {scenario}")
        return first.wall_s / second.wall_s

    def against(self, peer: str, workload: str) -> float:
        """Set-up is left out on both sides. Terrane's time is elapsed time, which on one thread is no less than CPU."""
        command = [sys.executable, str(HERE / "peer.py"), peer, *workload.split()]
        theirs = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        ours = self.run(self.scenario(workload), "--threads", "1")
        their_cost = float(theirs["cpu_s"] - theirs["setup_cpu_s"]) / int(theirs["mac_frames"])
        return their_cost / ((ours.wall_s - ours.setup_s) / ours.frames)

    def two_at_once(self, scenario: Path) -> float:
        """The most that two cores give here: the gain from making two separate runs at a time."""
        alone = self.run(scenario, "--threads", "1").wall_s
        pair = [self.start(scenario, "--threads", "1") for _ in range(2)]
        return sum(alone / finish(child).wall_s for child in pair)


def finish(child: subprocess.Popen[bytes]) -> Run:
    assert child.stdout is not None
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{child.args!r} failed")
    return Run(json.loads(output), usage.ru_maxrss)


def threads(count: int, *settings: str) -> list[str]:
    return ["--threads", str(count), *(word for setting in settings for word in ("--set", setting))]


def ns2(bench: Bench) -> Iterator[Row]:
    """Times faster than ns-2, in CPU per frame on one thread"""
    for name in ("beacon-100", "aodv-100", "beacon-1000", "aodv-1000 --seconds 4", "beacon-10000 --seconds 0.3"):
        yield f"`{name}`", bench.median(bench.against, "ns2", name)


def ns3(bench: Bench) -> Iterator[Row]:
    """Times faster than ns-3, in CPU per frame on one thread"""
    for name in ("beacon-100", "aodv-100", "beacon-1000 --seconds 2", "aodv-1000 --seconds 3"):
        yield f"`{name}`", bench.median(bench.against, "ns3", name)


def parallel(bench: Bench) -> Iterator[Row]:
    """Times faster on two threads than on one"""
    cases = [
        ("beacon-10000", "", []),
        ("aodv-10000 --seconds 6", "", []),
        ("beacon-100000 --seconds 1", "", []),
        ("crowd-10000 --rate 3", "", []),
        ("beacon-10000", " on 802.11a", ['radio={standard="802.11a", range=250, sense_range=550}']),
        ("beacon-10000 --seconds 20", " with Reverse Link for its flows", REVERSE_LINK),
    ]
    for name, note, settings in cases:
        scenario = bench.scenario(name)
        yield (
            f"`{name}`{note}",
            bench.median(bench.time_ratio, scenario, threads(1, *settings), threads(2, *settings)),
        )
    yield "Two separate runs of `beacon-10000`", bench.median(bench.two_at_once, bench.scenario("beacon-10000"))


def projection(bench: Bench) -> Iterator[Row]:
    """Projected speed-up, from the critical path"""
    for name, cores in (("beacon-10000", 2), ("beacon-100000 --seconds 1", 2), ("beacon-100000 --seconds 3", 16)):
        run = bench.run(bench.scenario(name), "--regions", str(cores), "--threads", "2")
        yield f"`{name}` on {cores} cores", f"{run.summary['execution']['projected_speedup']:.2f}"


def growth(bench: Bench) -> Iterator[Row]:
    """From 10,000 to 100,000 nodes, on one thread"""
    small, large = bench.scenario("beacon-10000"), bench.scenario("beacon-100000 --seconds 3")

    def per_frame(scenario: Path) -> float:
        run = bench.run(scenario, "--threads", "1")
        return run.wall_s / run.frames

    yield "Growth of the time per frame", bench.median(lambda: per_frame(large) / per_frame(small))
    for seconds in (1, 3):
        traced = [*threads(1, f"duration={seconds}"), "--out", str(bench.folder / "out"), "--force", "--trace"]
        yield (
            f"Peak KB per node after {seconds} s, with `--trace`",
            f"{bench.run(large, *traced).peak_kib * 1.024 / 1e5:.2f}",
        )


def default(bench: Bench) -> Iterator[Row]:
    """Time with the default threads, over that with the better of one and two"""
    sizes = {25: 2000, 300: 150, 1000: 40, 1500: 25, 3000: 12, 10000: 3, 100000: 0.5}

    def regret(scenario: Path) -> float:
        best = min(bench.run(scenario, *threads(count)).wall_s for count in (1, 2))
        return bench.run(scenario).wall_s / best

    for nodes, seconds in sizes.items():
        yield f"`beacon-{nodes}`", bench.median(regret, bench.scenario(f"beacon-{nodes} --seconds {seconds}"))


def contention(bench: Bench) -> Iterator[Row]:
    """Time on `beacon-10000` on two cores, over that of one thread"""
    scenario = bench.scenario("beacon-10000")
    yield "8 threads", bench.median(bench.time_ratio, scenario, threads(8), threads(1))
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            yield (
                "2 threads beside a busy process",
                bench.median(bench.time_ratio, scenario, threads(2), threads(1)),
            )
        finally:
            busy.kill()


def million(bench: Bench) -> Iterator[Row]:
    """A million mobile nodes, beaconing every 2 to 5 s for a simulated minute"""
    scenario = bench.folder / "million.toml"
    scenario.write_text(MILLION)
    started = time.monotonic()
    run = bench.run(scenario)
    elapsed = time.monotonic() - started
    yield "Frames", f"{run.frames:,}"
    yield "Elapsed", f"{elapsed:.0f} s"
    yield (
        "Of that, outside the simulation proper",
        f"{elapsed - run.wall_s + run.setup_s:.1f} s",
    )
    yield "Peak memory", f"{run.peak_kib * 1024 / 1e9:.2f} GB"


def many(bench: Bench) -> Iterator[Row]:
    """Many small runs"""

    def timed(*arguments: str | Path) -> tuple[float, bytes]:
        started = time.monotonic()
        printed = subprocess.run([bench.program, *arguments], check=True, capture_output=True).stdout
        return time.monotonic() - started, printed

    def sweep(jobs: str) -> float:
        folder = tempfile.mkdtemp(dir=bench.folder)
        return timed("sweep", HERE.parent / "configs/sweep.toml", "--jobs", jobs, "--out", folder)[0]

    def hunt_rate(algorithm: str) -> float:
        scenario = bench.folder / "hunt.toml"
        scenario.write_text(f'{HUNT}algorithm.name = "{algorithm}"')
        seconds, printed = timed("hunt", scenario, "--seeds", "300", "--jobs", "1", "--json")
        return int(json.loads(printed)["coverage"]["runs"]) / seconds

    yield "A sweep: times faster with two jobs than with one", bench.median(lambda: sweep("1") / sweep("2"))
    for name in ("derhab", "vasudevan", "reverse-link", "ricart-agrawala", "sigma"):
        yield f"A hunt of `{name}`: runs a second on one core", bench.median(hunt_rate, name)


TABLES = {
    table.__name__: table for table in (ns2, ns3, parallel, projection, growth, default, contention, million, many)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(TABLES)} (default: all)")
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 100), metavar="N")
    parser.add_argument("--program", type=Path, help="a terrane binary (default: build this checkout)")
    options = parser.parse_args()
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"no table {min(unknown)}; choose from {', '.join(TABLES)}")
    if options.program is None:
        subprocess.run(["cargo", "build", "--release"], cwd=HERE, check=True)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.program or HERE.parent / "target/release/terrane", Path(folder), options.rounds)
        for name in options.tables or TABLES:
            print(f"\n| {TABLES[name].__doc__} | |\n| --- | --- |")
            for label, value in TABLES[name](bench):
                print(f"| {label} | {value} |", flush=True)


if __name__ == "__main__":
    main()
