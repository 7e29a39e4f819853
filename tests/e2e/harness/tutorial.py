"""Follows a tutorial as a reader does: every command as written, in order, in one shell.

The install step is the one exception. The built programs are put on PATH in its place.
"""

import contextlib
import os
import re
import shutil
import signal
import subprocess

from harness.docs import code_block, page
from harness.ports import reserve_port
from harness.postgres import unprivileged_folder
from harness.site import BINARY, REPOSITORY, SANITIZER_OPTIONS

END_OF_STEP = "--- end of step ---"


def steps(name):
    """Each block of commands, with the output that the page shows below it, or "" if it shows none."""
    text = page(name)
    found = re.findall(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", text, re.DOTALL | re.MULTILINE)
    assert sum(bool(shown) for _, shown in found) == text.count("```text"), "an output has no command"
    install, *rest = found
    assert install[0] == code_block(name, r"1\. Install", "sh")
    return rest


def comparable(output):
    """Without what differs from one reader to the next: times, ages, and the widths of columns."""
    output = re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d(:\d\d)?", "TIME", output)
    output = re.sub(r"\b(\d+m ?)?\d+(\.\d+)?m?s\b", "AGE", output)
    return re.sub(r" +", " ", output).strip()


def is_as_shown(output, shown):
    pattern = ".*".join(map(re.escape, comparable(shown).split("...")))
    return re.fullmatch(pattern, comparable(output), re.DOTALL) is not None


def run_in_a_shell(script, folders_on_path):
    """Runs a script until a command fails, and returns its exit code and output. Leaves nothing running."""
    home = unprivileged_folder()  # tmp_path is too long for the socket of the private Postgres.
    environment = {
        **SANITIZER_OPTIONS,
        "PATH": ":".join(map(str, [BINARY.parent, *folders_on_path, os.environ["PATH"]])),
        "HOME": str(home),
        "FRESHET_ENVIRONMENT_FILE": os.devnull,
        "DAEMON_PORT": str(reserve_port()),
        "PROMETHEUS_PORT": str(reserve_port()),
    }
    try:
        with (
            (home / "output").open("w") as output,
            subprocess.Popen(
                ["bash", "-eu", "-c", script],
                cwd=REPOSITORY,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            ) as shell,
        ):
            with contextlib.suppress(subprocess.TimeoutExpired):
                shell.wait(240)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
        return shell.returncode, (home / "output").read_text()
    finally:
        for log in home.glob("*/*.log"):
            print(f"--- {log}\n{log.read_text()}")
        for state in home.glob("*/state"):
            subprocess.run([BINARY, "db", "stop", "--state-dir", state], env=environment, check=False)
        shutil.rmtree(home)


def follow(name, *folders_on_path):
    """Fails unless each step prints what the page shows. Returns all the output."""
    script = "".join(f"{step}echo '{END_OF_STEP}'\n" for step, _ in steps(name))
    exit_code, transcript = run_in_a_shell(script, folders_on_path)
    assert exit_code == 0, transcript
    *outputs, _ = transcript.split(END_OF_STEP)
    for (commands, shown), output in zip(steps(name), outputs, strict=True):
        assert is_as_shown(output, shown), f"{commands}\nprinted:\n{output}\nbut the page shows:\n{shown}"
    return transcript
