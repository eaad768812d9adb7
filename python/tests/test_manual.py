"""The Python and shell examples of the manual run, page by page, in a folder with copies of the fixtures.

The `python` blocks of a page share their variables. Of `sh` blocks, the lines that call `arrayio` run, without a shell.
In `console` blocks they must also print what follows them. A block that needs more, such as a server, has `no_run`
after its language.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(python|sh|console)( no_run)?\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if BLOCK.search(page.read_text("utf-8"))
]


def output_of(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, encoding="utf-8", timeout=120, check=False)
    assert done.returncode == 0, f"{arguments}\n{done.stderr}"
    return done.stdout


def run_page(page):
    text = page.read_text("utf-8")
    variables = {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        language, no_run, code = block.groups()
        assert no_run or "://" not in code, f"Tests stay off the network, so this block needs no_run:\n{code}"
        if language == "python":
            # The blank lines give tracebacks the page's own line numbers.
            program = compile("\n" * text.count("\n", 0, block.start(3)) + code, page, "exec")
            if not no_run:
                exec(program, variables)
        elif language == "sh" and not no_run:
            for line in re.findall(r"^arrayio .*", code.replace("\\\n", ""), re.MULTILINE):
                output_of("-m", *shlex.split(line, comments=True))
        elif not no_run:
            for line, expected in re.findall(r"^\$ (arrayio .*)\n((?:(?!\$ ).*\n)*)", code, re.MULTILINE):
                printed = output_of("-m", *shlex.split(line, comments=True))
                assert printed == expected, f"{line}\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page):
    for folder in "hdf5", "numpy", "matlab":
        shutil.copytree(ROOT / "fixtures" / folder, ".", dirs_exist_ok=True)
    # Each page gets a process of its own, since `install()` cannot be undone.
    output_of(__file__, page)


def test_links_lead_to_files_and_headings():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("crates/*/README.md")]:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page}: {path}#{anchor}")
    assert broken == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


if __name__ == "__main__":
    run_page(Path(sys.argv[1]))
