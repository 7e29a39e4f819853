"""Git, with none of the user's own settings."""

import os
import subprocess


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    environment = {"PATH": os.environ["PATH"]}
    return subprocess.check_output(
        ["git", "-C", folder, *identity, *arguments], text=True, env=environment
    ).strip()


def commit_all(folder):
    if not (folder / ".git").exists():
        git(folder, "init", "--quiet", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message=Change the loads")
    return git(folder, "rev-parse", "HEAD")
