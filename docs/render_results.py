"""Writes every table of results in the README and docs/results/ from the files in results/.

A block runs from `<!-- NAME -->` to `<!-- end -->`, and holds what the function NAME in
result_tables/ returns. All other text is kept.
"""

import re
from pathlib import Path

from result_tables import BLOCKS
from result_tables.records import NotMeasuredError

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/results/*.md"))]

_MARKED = re.compile(rf"^<!-- ({'|'.join(BLOCKS)}) -->\n.*?^<!-- end -->", re.DOTALL | re.MULTILINE)


def render(page: str) -> str:
    def fill(marked: re.Match[str]) -> str:
        try:
            content = BLOCKS[marked[1]]()
        except NotMeasuredError as error:
            content = f"{error}\n"
        return f"<!-- {marked[1]} -->\n\n{content}\n<!-- end -->"

    return _MARKED.sub(fill, page)


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(render(path.read_text("utf-8")), "utf-8")
