#!/usr/bin/env python3
"""Print seeded floating car data in SUMO's format: vehicles that enter, drive about a grid of streets and leave.

The defaults give about 200 MB.
"""

import argparse
import random
from collections.abc import Iterator

BLOCK_M = 500
HEADINGS = [(0, 1), (1, 0), (0, -1), (-1, 0)]


def drive(name: str, blocks: int, steps: int, draw: random.Random) -> Iterator[str]:
    """One vehicle's sample for each second. At every crossing it takes any street that stays on the map."""
    column, row, speed = draw.randint(0, blocks), draw.randint(0, blocks), draw.uniform(8, 17)
    along = draw.uniform(0, BLOCK_M)
    while steps:
        heading = draw.randrange(4)
        east, north = HEADINGS[heading]
        if not (0 <= column + east <= blocks and 0 <= row + north <= blocks):
            continue
        while steps and along < BLOCK_M:
            x, y = column * BLOCK_M + east * along, row * BLOCK_M + north * along
            yield (
                f'        <vehicle id="{name}" x="{x:.2f}" y="{y:.2f}" angle="{90 * heading:.2f}" type="car" '
                f'speed="{speed:.2f}" pos="{along:.2f}" lane="{column}/{row}_0" slope="0.00"/>'
            )
            along, steps = along + speed, steps - 1
        column, row, along = column + east, row + north, along - BLOCK_M


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vehicles", type=int, default=20_000)
    parser.add_argument("--seconds", type=int, default=120, help="vehicles enter during the first half")
    parser.add_argument("--blocks", type=int, default=40, help=f"along each side, of {BLOCK_M} m")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    draw, seconds = random.Random(options.seed), options.seconds
    entries = sorted(draw.randint(0, seconds // 2) for _ in range(options.vehicles))
    driving: list[Iterator[str]] = []
    entered = 0
    print('<?xml version="1.0" encoding="UTF-8"?>\n<fcd-export>')
    for time in range(seconds + 1):
        while entered < len(entries) and entries[entered] == time:
            driving.append(drive(f"flow.{entered}", options.blocks, round(draw.uniform(0.4, 0.9) * seconds), draw))
            entered += 1
        samples = [(vehicle, sample) for vehicle in driving if (sample := next(vehicle, None))]
        driving = [vehicle for vehicle, _ in samples]
        print(f'    <timestep time="{time:.2f}">', *(sample for _, sample in samples), "    </timestep>", sep="\n")
    print("</fcd-export>")


if __name__ == "__main__":
    main()
