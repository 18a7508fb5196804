"""Runs the real command in a fork of a process that has imported it, which saves most of its cost.

`Door.spawn` starts a fresh Python, and tests/door/test_imports.py checks what that would import.
"""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

from veingate.cli.main import MODULES, main

SLOW_TO_IMPORT = [
    *(f"veingate.cli.{name}" for name in MODULES.values()),
    "rich.cells",
    "veingate.imagefile",
    "veingate.stafflist.rows",
    "veingate.store.backup_rotation",
]
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["pytest", *SLOW_TO_IMPORT])  # Each fork imports pytest's script.


def run(words, env, seconds):
    """The exit status, the output and the errors."""
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "output"), Path(folder, "errors")
        process = CONTEXT.Process(target=_become_command, args=(words, dict(env), files))
        process.start()
        process.join(seconds)
        if process.exitcode is None:
            process.kill()
        return process.exitcode, *(file.read_text() for file in files)


def _become_command(words, env, files):
    os.environ.clear()
    os.environ.update(env)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for descriptor, file in enumerate(files, start=1):
        os.dup2(os.open(file, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv = ["veingate", *words]
    main()
