#!/usr/bin/env python3
"""Follow a page of the docs in the working directory, as a reader would.

A fenced block marked `sh` is run, and must exit with 0 or its `status=N`. One marked `diff FILE` is applied to that
file. Any other that names a file is saved as it.
"""

import os
import re
import subprocess
import sys
from pathlib import Path


def run(commands: str, status: int) -> None:
    for command in commands.splitlines():
        print("$", command, flush=True)
        if command.startswith("cd "):
            os.chdir(command.removeprefix("cd "))
        elif (found := subprocess.run(command, shell=True, check=False).returncode) != status:
            sys.exit(f"expected status {status}, found {found}")


def patch(path: Path, diff: str) -> None:
    old, new = ("".join(line[1:] for line in diff.splitlines(True) if line[0] == sign) for sign in "-+")
    if path.read_text().count(old) != 1:
        sys.exit(f"{path} does not hold exactly one {old!r}")
    path.write_text(path.read_text().replace(old, new))


def main() -> None:
    page = Path(sys.argv[1]).read_text()
    for language, argument, body in re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```$", page, re.DOTALL | re.MULTILINE):
        if language == "sh":
            run(body, int(argument.removeprefix("status=") or 0))
        elif language == "diff":
            patch(Path(argument), body)
        elif argument:
            Path(argument).write_text(body)


if __name__ == "__main__":
    main()
