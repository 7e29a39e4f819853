"""One settable wall clock, by libfaketime, for every process that is started with its environment."""

import shutil
import tempfile
import time
from datetime import datetime
from pathlib import Path


class FakeClock:
    def __init__(self):
        libraries = list(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
        assert libraries, "faketime is not installed; ./dev test installs it"
        self.folder = Path(tempfile.mkdtemp(prefix="freshet-test-"))
        self.folder.chmod(0o755)  # Postgres reads it as another user.
        self.environment = {
            "LD_PRELOAD": str(libraries[0]),
            "FAKETIME_TIMESTAMP_FILE": str(self.folder / "offset"),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        }
        self.reset()

    def set(self, instant):
        self.shift(datetime.fromisoformat(instant).timestamp() - time.time())

    def reset(self):
        self.shift(0)

    def shift(self, seconds):
        (self.folder / "next").write_text(f"{seconds:+.3f}\n")
        (self.folder / "next").rename(self.folder / "offset")

    def close(self):
        shutil.rmtree(self.folder)
