#!/usr/bin/env python3
"""Other people's files, which cannot be part of this repository, are read and run as their own tools do."""

import csv
import io
import json
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

SAMPLES = Path(__file__).absolute().parents[2] / "../shared/samples"
TOLERANCE_M = 0.001

# The CBR packets that GloMoSim 2.03 sends and receives.
GLOMOSIM = {
    "default": (401, 249),
    "aodv-waypoint-50": (401, 374),
    "csma-file-8": (40_000, 32_162),
    "two-frequencies": (900, 360),
    "reference-aodv-25": (846, 840),
    "reference-aodv-100": (1722, 1645),
    "reference-aodv-1000": (3433, 3090),
    "hidden-terminal": (0, 0),
    "grid-100": (0, 0),
}
# Where GloMoSim's generator places nodes.
SEEDED = {
    "default": {0: (280.47, 212.84), 1: (639.89, 179.14), 29: (1855.03, 1626.33)},
    "aodv-waypoint-50": {0: (40.58, 57.11), 49: (172.87, 801.31)},
}

failures: list[str] = []


def expect(holds: bool, claim: str) -> None:
    print("ok    " if holds else "FAILED", claim, flush=True)
    if not holds:
        failures.append(claim)


def terrane(*arguments: str | Path, statuses: tuple[int, ...] = (0,)) -> subprocess.CompletedProcess[str]:
    done = subprocess.run([os.environ["TERRANE"], *arguments], capture_output=True, text=True, check=False)
    if done.returncode not in statuses:
        sys.exit(f"{done.args} ended with status {done.returncode}:\n{done.stderr}")
    return done


def run(*arguments: str | Path, statuses: tuple[int, ...] = (0,)) -> Any:
    return json.loads(terrane("run", *arguments, "--json", statuses=statuses).stdout)


def positions(path: Path, times: str) -> dict[tuple[int, float], tuple[float, float]]:
    rows = csv.DictReader(io.StringIO(terrane("positions", path, "--at", times).stdout))
    return {(int(row["node"]), float(row["time_s"])): (float(row["x"]), float(row["y"])) for row in rows}


def check_positions(scratch: Path) -> None:
    wanted = defaultdict(list)
    with open(SAMPLES / "expected.csv", newline="") as table:
        for row in csv.DictReader(table):
            wanted[row["file"]].append(row)
    for name, rows in wanted.items():
        exported = scratch / "exported.ns2"
        exported.write_text(terrane("positions", SAMPLES / name, "--ns2").stdout)
        for path, how in [(SAMPLES / name, "as it is"), (exported, "written for ns-2")]:
            found = positions(path, ",".join(row["time_s"] for row in rows))
            error = max(
                abs(have - float(want))
                for row in rows
                for have, want in zip(found[int(row["node"]), float(row["time_s"])], (row["x"], row["y"]))
            )
            expect(error <= TOLERANCE_M, f"{name} {how}: {len(rows)} positions within {error:.4f} m")

    found = positions(SAMPLES / "sumo/lonlat-1.fcd.xml", "0,10,40,100")
    for time, metres in [(10, 106), (40, 909), (100, 2171)]:
        distance = math.dist(found[0, 0], found[0, time])
        expect(abs(distance / metres - 1) <= 0.005, f"degrees: {distance:.1f} m from the start at {time} s")
    for name, nodes in SEEDED.items():
        found = positions(SAMPLES / "glomosim" / name / "config.in", "0")
        expect(all(math.dist(found[node, 0], at) < 0.01 for node, at in nodes.items()), f"{name}: GloMoSim's layout")


def check_ns2(scratch: Path) -> None:
    """Every file gives one fingerprint, however the run is cut up."""
    for path in sorted((SAMPLES / "ns2").iterdir()):
        keys: dict[str, Any] = {"duration": 90, "algorithm": {"name": "reverse-link", "think_time": 5}}
        if path.name.startswith("cbrgen"):
            keys |= {"nodes": {"count": 20}, "routing": {"protocol": "aodv"}, "traffic": {"flows": str(path)}}
        else:
            # Nothing moves in this one before 600 s.
            keys["mobility"] = {"file": str(path), "from": 590 if path.name == "setdest-v1-50.tcl" else 0}
        scenario = scratch / "scenario.json"
        scenario.write_text(json.dumps(keys))
        cuts = [["--threads", "1"], ["--threads", "2", "--regions", "3x2"], ["--threads", "1", "--regions", "5"]]
        cuts.append(["--threads", "2", "--regions", "2x2", "--sync", "window"])
        first, *others = [run(scenario, *flags) for flags in cuts]
        active = first["metrics"]["traffic.received" if "traffic" in keys else "mutex.entries"]
        same = all(other["fingerprint"] == first["fingerprint"] for other in others)
        expect(same and active > 0, f"{path.name}: one fingerprint on {len(cuts)} cuts")


def compare(name: str, scenario: Path, counts: tuple[int, int], scratch: Path) -> Any:
    summary = run(scenario, "--out", scratch / name)
    statistics = (scratch / name / "glomo.stat").read_text()
    sent, received = (sum(map(int, re.findall(rf"packets {verb}: (\d+)", statistics))) for verb in ("sent", "received"))
    expect(sent == counts[0] == summary["metrics"]["traffic.sent"], f"{name}: sent {sent}, GloMoSim {counts[0]}")
    expect(abs(received - counts[1]) <= 0.1 * counts[1], f"{name}: received {received}, GloMoSim {counts[1]}")
    if not sent:
        expect(
            summary["metrics"]["tcp.bytes_received"] > 0, f"{name}: {summary['metrics']['tcp.bytes_received']} bytes"
        )
    return summary


def check_glomosim(scratch: Path) -> None:
    folders = SAMPLES / "glomosim"
    expect({folder.name for folder in folders.iterdir()} == {*GLOMOSIM, "mobihoc2001"}, "every scenario is listed")
    for name, counts in GLOMOSIM.items():
        summary = compare(name, folders / name / "config.in", counts, scratch)
        if summary["scenario"]["nodes"]["count"] <= 100:
            translated = scratch / "translated.toml"
            translated.write_text(terrane("check", folders / name / "config.in").stdout)
            expect(run(translated)["fingerprint"] == summary["fingerprint"], f"{name}: its TOML runs the same")

    incomplete = folders / "mobihoc2001"
    refusal = terrane("run", incomplete / "config.in", statuses=(2,)).stderr
    expect("PROPAGATION-PATHLOSS" in refusal, "mobihoc2001 names its missing key")
    completed = scratch / "config.in"
    added = "\nPROPAGATION-PATHLOSS TWO-RAY\nRADIO-RX-TYPE SNR-BOUNDED\nROUTING-PROTOCOL AODV\n"
    completed.write_text(
        re.sub(r"(?m)^(SIMULATION-TIME\s+)600S", r"\g<1>60S", (incomplete / "config.in").read_text()) + added
    )
    shutil.copyfile(incomplete / "cbr.in", scratch / "cbr.in")
    compare("mobihoc2001", completed, (6155, 5525), scratch)


def main() -> None:
    if not SAMPLES.is_dir():
        print(f"skipped: there is no folder {SAMPLES}")
        return
    with tempfile.TemporaryDirectory() as scratch:
        for check in (check_positions, check_ns2, check_glomosim):
            check(Path(scratch))
    if failures:
        sys.exit(f"{len(failures)} failed")


if __name__ == "__main__":
    main()
