import json
import os
import pty
import re
import subprocess
import termios
from pathlib import Path

import pytest

from scans.decoder.text import MAX_BYTES
from scans.ranking import simulator
from tests.cast import FILE
from tests.drawing import AMBIGUOUS, CLEAN, scanned
from tests.real_desk import BANKOCR, wait_for

ROOT = Path(__file__).parents[2]


@pytest.fixture
def desk(no_desk):
    (no_desk.folder / "a.txt").write_bytes(scanned(CLEAN, AMBIGUOUS))
    return no_desk


def test_files_and_standard_input_are_read_in_order(desk):
    done = desk.run("decode", "a.txt", "-", input=f"title\n{scanned('000000051').decode()}")
    assert done.stdout == "123456789\n490067715 ERR\n000000051\n"
    assert done.stderr.startswith("standard input: Line 1: skipped")


def test_only_a_warning_is_called_one(desk):
    done = desk.run("decode", input=f"title\n{scanned(CLEAN).decode()}" + "\0" * 4096)
    skipped, lost = done.stderr.splitlines()
    assert "warning:" not in skipped
    assert lost.startswith("standard input: warning: Line 6: skipped 4,096 characters")


def test_a_refused_file_prints_nothing_and_does_not_stop_the_others(desk):
    (desk.folder / "long.txt").write_bytes(FILE * 2000 + b"x" * 10_001)
    with (desk.folder / "huge.txt").open("wb") as huge:
        huge.truncate(MAX_BYTES + 1)
    done = desk.run("decode", "long.txt", "huge.txt", "absent.txt", ".", "a.txt", status=1)
    assert done.stdout == "123456789\n490067715 ERR\n"
    causes = ("10,000 characters", "256 MiB", "No such file", "directory")
    for cause, line in zip(causes, done.stderr.splitlines(), strict=True):
        assert cause in line


@pytest.mark.parametrize(
    "call",
    [
        "",
        "nonsense",
        "decode --repair all",
        "decode --json --repair stroke",
        "decode --register a.txt",
        "adduser x",
        "serve --port 99999",
    ],
)
def test_a_wrong_call_exits_with_2(desk, call):
    assert "usage:" in desk.run(*call.split(), status=2).stderr


def test_json_gives_ranked_candidates_and_heeds_a_register(desk):
    clean, flagged = map(json.loads, desk.run("decode", "--json", "a.txt").stdout.splitlines())
    assert clean == {"position": 1, "line": 1, "reading": CLEAN, "status": "OK", "candidates": []}
    chances = [candidate["probability"] for candidate in flagged["candidates"]]
    assert flagged["line"] == 5
    assert flagged["status"] == "ERR"
    assert len(chances) == 5
    assert chances == sorted(chances, reverse=True)
    (desk.folder / "r.csv").write_text("123456789\n490067115\n")
    listed = desk.run("decode", "--json", "--register", "r.csv", "a.txt").stdout.splitlines()[1]
    assert json.loads(listed)["candidates"][0]["number"] == "490067115"


def test_a_closed_pipe_is_quiet(desk):
    (desk.folder / "big.txt").write_bytes(simulator.simulate(30_000))
    with desk.start("decode", "big.txt", stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
        assert process.wait() == 0


def test_long_work_shows_a_bar_on_a_terminal(desk):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    os.set_blocking(screen, False)
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": terminal}
    with desk.start("decode", **options) as process:

        def bar_is_shown():
            process.stdin.write(scanned(CLEAN) * 5000)
            try:
                return b"Reading" in os.read(screen, 1000)
            except BlockingIOError:
                return False

        wait_for(bar_is_shown)
    assert process.returncode == 0


@pytest.mark.parametrize("call", [["decode", "--json", "a.txt"], ["idcard", "53010219200508011"]])
def test_no_django_is_loaded_and_no_file_is_left(desk, call):
    imports = desk.run(*call, env=desk.env | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "webencodings" in imports
    assert "django" not in imports
    assert os.listdir(desk.folder) == ["a.txt"]


def test_idcard_answers_each_line_and_exits_1_on_an_invalid_one(desk):
    lines = (
        "5 3 0 1 0 2 1 9 2 0 0 5 0 8 0 1 1\r\n\r\n53010219200230011\r\n5301\r\n53010219200508011x"
    )
    done = desk.run("idcard", input=lines.encode("utf-16"), text=False, status=1)
    assert done.stdout.decode().splitlines() == [
        "10",
        "3",
        "invalid: the length is 4; it should be 17 or 18",
        "valid",
    ]
    assert b"birth date" in done.stderr
    assert desk.run("idcard", "53010219200508011X", "53010219200508012").stdout == "valid\n8\n"


def test_the_readme_examples_run_as_written():
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    examples = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(blocks), re.MULTILINE)
    assert len(examples) >= 4
    for command, output in examples:
        command = command.replace(".venv/bin/bankocr", BANKOCR)
        assert subprocess.check_output(command, shell=True, cwd=ROOT, text=True) == output
