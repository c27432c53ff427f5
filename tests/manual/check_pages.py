#!/usr/bin/env python3
"""check_pages.py COMPILED_FILE...

Checks the README and docs/: each block of C++ or FlatBuffers is an excerpt of an example that the
build compiles, each relative link resolves, and the page of error codes has them all.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)")


def with_includes(source: Path) -> Iterator[Path]:
    yield source
    for name in re.findall(r'^#include "(.+)"', source.read_text(), re.MULTILINE):
        for header in source.parent.rglob(name):
            yield from with_includes(header)


def unindented(code: str) -> str:
    return "".join(f"\n{line.strip()}" for line in code.splitlines()) + "\n"


def prose(page: Path) -> str:
    """The page, with its blocks as empty lines."""
    return BLOCK.sub(lambda block: "\n" * block[0].count("\n"), page.read_text())


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def place(page: Path, found: re.Match[str]) -> str:
    line = found.string.count("\n", 0, found.start()) + 1
    return f"{page.relative_to(ROOT)}:{line}"


def stray_blocks(page: Path, examples: list[str]) -> Iterator[str]:
    for block in BLOCK.finditer(page.read_text()):
        if not block[1]:
            yield f"{place(page, block)}: the block names no language"
        elif block[1] in ("cpp", "fbs") and not any(unindented(block[2]) in e for e in examples):
            yield f"{place(page, block)}: the block is no excerpt of a compiled example"


def broken_links(page: Path) -> Iterator[str]:
    for link in LINK.finditer(re.sub(r"`[^`\n]*`", "", prose(page))):
        target = page.parent / link[1] if link[1] else page
        if not target.exists():
            yield f"{place(page, link)}: there is no {link[1]}"
        elif link[2] and link[2] not in anchors(target):
            yield f"{place(page, link)}: {target.name} has no heading #{link[2]}"


def mismatched_error_codes() -> Iterator[str]:
    header = (ROOT / "include/stela/base/result.hpp").read_text()
    page = (ROOT / "docs/errors.md").read_text()
    declared = set(re.findall(r"^  (\w+) = (\d+),", header, re.MULTILINE))
    described = set(re.findall(r"^\| `(\w+)` \| (\d+) \|", page, re.MULTILINE))
    for name, number in sorted(declared ^ described):
        yield f"docs/errors.md and result.hpp differ on {name} = {number}"


def main() -> int:
    folder = ROOT / "examples"
    sources = {file for name in sys.argv[1:] for file in with_includes(folder / name)}
    examples = [unindented(file.read_text()) for file in sources | set(folder.rglob("*.fbs"))]

    problems = list(mismatched_error_codes())
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]):
        problems += [*stray_blocks(page, examples), *broken_links(page)]
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
