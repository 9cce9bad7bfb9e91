"""Following a section of docs/runbooks.md word for word, in a copy of its examples."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import ROOT

EXAMPLES = ROOT / "docs/examples/runbooks"
_, *_PARTS = re.split(r"^#+ (.+)\n", (ROOT / "docs/runbooks.md").read_text(), flags=re.MULTILINE)
_BLOCKS = (re.findall(r"```console\n(.*?)```", text, re.DOTALL) for text in _PARTS[1::2])
SECTIONS = {title: "".join(blocks) for title, blocks in zip(_PARTS[::2], _BLOCKS, strict=True) if blocks}


def follow(title, folder, tools=(), **environment):
    """`tools` are folders to find programs in. A later section finds the files as the last one left them."""
    if not any(folder.iterdir()):
        shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
    path = os.pathsep.join(map(str, [Path(sys.executable).parent, *tools, os.environ["PATH"]]))
    environment = os.environ | {"PATH": path} | {name: str(value) for name, value in environment.items()}
    for step in re.split(r"^\$ ", SECTIONS[title], flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        done = subprocess.run(
            command, shell=True, cwd=folder, env=environment, capture_output=True, text=True
        )
        said = f"$ {command}\n{done.stdout}{done.stderr}"
        assert done.returncode == command.endswith("# exits 1"), said
        assert re.search(".*".join(map(re.escape, shown)), done.stdout, re.DOTALL), said
