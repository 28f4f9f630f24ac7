"""Builds a page that holds its own styles and scripts, and loads nothing from the network."""

import json
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from string import Template

_SHARED = Path(__file__).parent


def build_page(command: str, folder: Path, scripts: Sequence[str], data: object = None) -> str:
    """The page of `bolt COMMAND`, from a folder's `page.html`, `page.css` and `scripts`.

    `page.html` is the body, and needs an element with the id `status`. The scripts follow
    `shared.js`. A page with `data` finds it in `embedded`, and may not call any server.
    """
    script = _joined(_SHARED / "shared.js", *(folder / name for name in scripts))
    return Template(_joined(_SHARED / "frame.html")).substitute(
        command=command,
        body=_joined(folder / "page.html"),
        style=_joined(_SHARED / "shared.css", folder / "page.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        connect="'self'" if data is None else "'none'",
        # Only "<" can end a script element early.
        data=json.dumps(data).replace("<", "\\u003c"),
    )


def _joined(*files: Path) -> str:
    return "\n".join(file.read_text(encoding="utf-8") for file in files)
