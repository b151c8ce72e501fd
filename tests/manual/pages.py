"""The manual's Markdown: its blocks, its links and their targets."""

import re
from pathlib import Path
from typing import NamedTuple

FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


class Block(NamedTuple):
    line: int
    language: str
    text: str


def blocks(page: Path) -> list[Block]:
    text = page.read_text()
    return [
        Block(text.count("\n", 0, found.start()) + 1, found[1], found[2])
        for found in FENCED.finditer(text)
    ]


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text())


def stray_blocks(page: Path) -> list[str]:
    """The first lines of blocks that `blocks` does not find: indented ones, and odd fences."""
    return re.findall(r"(?:(?<=\n\n)(?: {4}|\t)|^ *(?:```|~~~)).*", prose(page), re.M)


def anchors(page: Path) -> set[str]:
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page: Path) -> list[tuple[Path, str]]:
    """The file and the anchor of each link or picture, but for those on the web."""
    text = re.sub(r"`[^`]*`", "", prose(page))
    targets = re.findall(r'(?:\]\(|src=")(?!https?://)([^)"#]*)#?([^)"]*)', text)
    return [((page.parent / (name or page.name)).resolve(), anchor) for name, anchor in targets]


def dead_links(page: Path) -> list[str]:
    return [
        f"{path}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]


def commands(block: Block) -> list[str]:
    """The lines of a shell block, with those that continue joined, and no comment at their ends."""
    joined = re.sub(r" *\\\n *", " ", block.text)
    return [re.sub(r" +# .*", "", line) for line in joined.splitlines()]
