"""Runs the examples in the README and under docs/. As a script, it refreshes their output:

    python tests/doc_examples.py [PAGE...]

Each page runs from top to bottom in a scratch folder that holds a copy of examples/.

    ```console   `$ command` lines for bash, each followed by its output
    ```pycon     `>>> code` lines, each followed by its output
    ```python    code that must only run
    ```sh        never run, but the options of its `roughsql` commands must exist

A command with no output below it must only succeed. Output whose last line is `...` shows just
the start. A block that follows `<!-- not run: why -->` is skipped.
"""

import code
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir, redirect_stdout
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"(?P<skip>^<!-- not run:[^\n]*-->\n+)?^```(?P<language>\w*)\n(?P<body>.*?)^```$", re.M | re.S
)
_ENTRIES = {
    "console": re.compile(r"^(\$ (?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", re.M),
    "pycon": re.compile(r"^(>>> .*\n(?:\.\.\. .*\n)*)((?:(?!>>> ).*\n)*)", re.M),
}


def refreshed(text):
    """A page, with the output that its examples give now."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(ROOT / "examples", "examples")
        session = Session(Path(folder).resolve())
        return BLOCK.sub(session.block, text)


class Session:
    def __init__(self, folder):
        self.folder = folder
        self.names = {}
        launcher = folder / ".bin" / "roughsql"
        launcher.parent.mkdir()
        command = shlex.join([sys.executable, str(ROOT / "cli.py")])
        launcher.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        launcher.chmod(0o755)
        path = [str(launcher.parent), str(Path(sys.executable).parent), os.environ["PATH"]]
        self.environment = {**os.environ, "PATH": os.pathsep.join(path), "COLUMNS": "100"}

    def block(self, found):
        language, body = found["language"], found["body"]
        if found["skip"] or language not in ("python", *_ENTRIES):
            return found[0]
        if language == "python":
            exec(body, self.names)
            return found[0]
        run = self.shell if language == "console" else self.python
        body = _ENTRIES[language].sub(lambda entry: self.entry(run, *entry.groups()), body)
        return f"```{language}\n{body}```"

    def entry(self, run, typed, shown):
        printed = run(typed, shown).replace(f"{self.folder}{os.sep}", "")
        if not shown.strip():
            return typed + shown
        lines = [line.rstrip() for line in printed.rstrip().splitlines()]
        before = shown.rstrip().splitlines()
        if before[-1] == "...":
            lines = [*lines[: len(before) - 1], "..."]
        return typed + "\n".join(lines) + shown[len(shown.rstrip()) :]

    def shell(self, typed, shown):
        ran = subprocess.run(
            ["bash", "-c", typed.removeprefix("$ ")],
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        refusal = ran.returncode == 2 and shown.startswith("Error:")
        assert ran.returncode == 0 or refusal, f"{typed}exited with {ran.returncode}:\n{ran.stdout}"
        return ran.stdout

    def python(self, typed, shown):
        source = "".join(line[4:] for line in typed.splitlines(keepends=True))
        with redirect_stdout(io.StringIO()) as printed:
            exec(code.compile_command(source + "\n"), self.names)
        return printed.getvalue()


if __name__ == "__main__":
    sys.path[:0] = [str(ROOT), str(ROOT / "sql")]
    for page in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        page.write_text(refreshed(page.read_text("utf-8")), "utf-8")
