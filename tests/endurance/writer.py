"""A Hermes process: `writer.py CALLS PROGRESS_FILE`. It notes each finished call."""

import os
import sys

from tests.rigs.fake_hermes import FakeHermes

hermes = FakeHermes()
progress = os.open(sys.argv[2], os.O_WRONLY | os.O_CREAT | os.O_APPEND)
for n in range(int(sys.argv[1])):
    hermes.call(session_id=f"{os.getpid()}-{n // 50}")
    os.write(progress, b".")
