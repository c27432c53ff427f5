#!/usr/bin/env python3
"""follow_tutorial.py STELA PROGRAM...

Types the commands of docs/tutorial.md in an empty folder, and compares what they print with the
page, in which ... stands for any text. The build has compiled the tutorial's steps already, so each
`cmake --build` takes the next PROGRAM instead.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from check_pages import BLOCK, ROOT

COMMAND = re.compile(r"^\$ (.+)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
VARYING = re.compile(r"\d{4}-\d\d-\d\d[T ][\d:.]+Z?")


def check(command: str, shown: str) -> None:
    printed = subprocess.run(
        ["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ).stdout
    pattern = ".*".join(map(re.escape, VARYING.sub("TIME", shown).split("...")))
    if not re.fullmatch(pattern, VARYING.sub("TIME", printed), re.DOTALL):
        sys.exit(f"$ {command}\nprinted:\n{printed}but the tutorial shows:\n{shown}")


def follow(programs: list[Path]) -> None:
    shop = Path("build/shop")
    shop.parent.mkdir()
    for language, text in BLOCK.findall((ROOT / "docs/tutorial.md").read_text()):
        if language == "fbs":
            Path("shop.fbs").write_text(text)
        for command, shown in COMMAND.findall(text):
            if command.startswith("cmake --build"):
                shop.unlink(missing_ok=True)
                shop.symlink_to(programs.pop(0))
            elif not command.startswith("cmake"):
                check(command, shown)
    if programs:
        sys.exit(f"the tutorial never builds {programs[0].name}")


def main() -> None:
    stela, *programs = (Path(argument).resolve() for argument in sys.argv[1:])
    os.environ["PATH"] = f"{stela.parent}:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        follow(programs)


if __name__ == "__main__":
    main()
