"""Bring the translations in line with the source, and compile them: make translations"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).parents[1]
SOURCE = ("bankocr_site", "scans", "templates")
LOCALE = Path("scans", "locale")


def extract(project):
    """Update the project's catalogues with the strings that its source marks."""
    ignored = [f"--ignore={path.name}/*" for path in project.iterdir() if path.name not in SOURCE]
    options = ["--all", "--no-wrap", "--add-location=file", "--no-obsolete", *ignored]
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"BANKOCR_DATA_DIR": folder, "PYTHONPATH": str(project)}
        command = [sys.executable, "-m", "django", "makemessages", *options]
        command.append("--settings=bankocr_site.settings")
        subprocess.run(command, cwd=project, env=env, check=True)


def compile_all(project):
    for catalogue in (project / LOCALE).rglob("*.po"):
        compiled = catalogue.with_suffix(".mo")
        subprocess.run(["msgfmt", "--check-format", "-o", compiled, catalogue], check=True)


if __name__ == "__main__":
    extract(PROJECT)
    compile_all(PROJECT)
