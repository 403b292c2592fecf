"""A command whose streams or folder are unusable ends with a message and a documented status."""

import os
import shlex
import subprocess

import pytest

from tests.support import OVERSIGHT

needs_full = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
FULL = pytest.param(">/dev/full", "No space left on device", marks=needs_full)


@pytest.fixture
def shell(office):
    office.start()

    def shell(line, before="", **options):
        command = f"{before} {shlex.join(OVERSIGHT)} {line}"
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        ran = subprocess.run(command, shell=True, cwd=office.root, text=True, **pipes)
        return ran.returncode, ran.stderr

    return shell


@pytest.mark.parametrize(("redirect", "cause"), [FULL, (">&-", "it is closed")])
@pytest.mark.parametrize(
    "line", ["report R1", "status --json", "log R1 --json", "--help", "completion bash", "watch"]
)
def test_output_that_is_lost_is_an_error(shell, line, redirect, cause):
    said = f"oversight: Cannot write to standard output: {cause}. What was done stays done.\n"
    assert shell(f"{line} {redirect}") == (1, said)


def test_a_reader_that_has_had_enough_is_told_nothing(shell):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as pipe:
        assert shell("log R1", stdout=pipe) == (1, "")


def test_a_halt_needs_no_stream_and_the_journal_gets_none_of_its_output(shell, office):
    assert shell("halt R1 <&- >&- 2>&-") == (1, "")
    assert office.status()["state"] == "halted"
    office.ok("check")


@pytest.mark.parametrize("redirect", [pytest.param("2>/dev/full", marks=needs_full), "2>&-"])
@pytest.mark.parametrize(
    ("line", "status"),
    [("status R9", 1), ("nonsense", 2), ("step R1 audit --as works", 3), ("exec R9 -- true", 125)],
)
def test_the_status_stands_where_no_complaint_can_be_made(shell, redirect, line, status):
    assert shell(f"{line} {redirect}")[0] == status


def test_exec_needs_no_stream(shell):
    assert shell("exec R1 --team -- sh -c 'exit 7' <&- >&- 2>&-") == (7, "")


@pytest.mark.parametrize(
    ("line", "status"), [("status", 1), ("explain -- ls", 1), ("-C ROOT exec R1 -- true", 125)]
)
def test_a_deleted_folder_is_named_as_the_cause(shell, office, line, status):
    line = line.replace("ROOT", str(office.root))
    ended, said = shell(line, before="mkdir gone; cd gone; rmdir ../gone;")
    assert (ended, said.splitlines()[-1]) == (
        status,
        "oversight: Cannot find the current folder: No such file or directory",
    )


@pytest.mark.parametrize(
    ("before", "redirect", "said"),
    [
        ("", "<&-", "No passphrase was given"),
        ("", "0>/dev/null", "Cannot read standard input"),
        ("", "</dev/zero", "65,536 bytes long at most"),
        (r"printf '\377\n' |", "", "not text"),
    ],
)
def test_a_passphrase_that_cannot_be_read(shell, tmp_path, before, redirect, said):
    status, complaint = shell(f"init {redirect}", f"{before} XDG_CONFIG_HOME={tmp_path}/new")
    assert (status, said in complaint, "Traceback" in complaint) == (1, True, False)
