"""Checks that Jupyter accepts the example notebook as VS Code saves it, and has something to show of its plot.

Usage: notebook.py SAVED.ipynb
"""

import base64
import json
import sys
from pathlib import Path

import nbformat


def main(path: str) -> None:
    # `nbformat.read` would mend some faults first.
    saved = json.loads(Path(path).read_text(encoding="utf-8"))
    nbformat.validate(saved)
    plot = saved["cells"][-1]["outputs"][0]["data"]
    assert "fitted" in "".join(plot["text/plain"])
    assert base64.b64decode(plot["image/png"]).startswith(b"\x89PNG")
    print("nbformat accepts the saved notebook")


main(*sys.argv[1:])
