"""Checks the Markdown pages of the manual, and prints a line for each fault.

manual_pages.py links PAGE...                  every relative link and anchor leads somewhere
manual_pages.py translation ENGLISH CHINESE    both pages have the same commands, output and code
"""

import difflib
import re
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt


def blocks(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def spans(page, kind):
    return [span for block in blocks(page) for span in block.children or [] if span.type == kind]


def anchors(page):
    """Returns the anchors that GitHub makes of the headings."""
    found = blocks(page)
    titles = [title for opening, title in zip(found, found[1:]) if opening.type == "heading_open"]
    texts = ["".join(span.content for span in title.children) for title in titles]
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in texts}


def broken_links(*pages):
    for page in pages:
        for link in spans(page, "link_open"):
            address = urlsplit(link.attrs["href"])
            if address.scheme:
                continue
            target = page.parent / unquote(address.path) if address.path else page
            if not target.exists():
                yield f"{page}: no such file: {unquote(address.path)}"
            elif address.fragment and unquote(address.fragment) not in anchors(target):
                yield f"{page}: no such heading: {unquote(link.attrs['href'])}"


def code_lines(page):
    """Returns the code blocks in order and then the code in the text. A comment after a command may be translated."""
    lines = [line for block in blocks(page) if block.type in ("fence", "code_block") for line in block.content.splitlines()]
    return [re.sub(r"\s+# .*", "", line) for line in lines] + sorted({span.content for span in spans(page, "code_inline")})


def differences(english, chinese):
    return difflib.unified_diff(code_lines(english), code_lines(chinese), str(english), str(chinese), n=0, lineterm="")


if __name__ == "__main__":
    check = {"links": broken_links, "translation": differences}[sys.argv[1]]
    sys.exit("\n".join(check(*map(Path, sys.argv[2:]))) or None)
