"""Starts the tfwasm program in this package, and tells it where its build tools are, since they may not be on PATH."""

import os
import signal
import subprocess
import sys
from importlib import metadata
from pathlib import Path

SUFFIX = ".exe" if os.name == "nt" else ""


def build_tool() -> Path | None:
    try:
        files = metadata.files("componentize-py") or []
    except metadata.PackageNotFoundError:
        return None
    return next((Path(file.locate()).resolve() for file in files if file.name == f"componentize-py{SUFFIX}"), None)


def main() -> None:
    os.environ.setdefault("TFWASM_PYTHON", sys.executable)
    if tool := build_tool():
        os.environ.setdefault("TFWASM_COMPONENTIZE_PY", str(tool))
    command = [str(Path(__file__).parent / "bin" / f"tfwasm{SUFFIX}"), *sys.argv[1:]]
    if os.name != "nt":
        os.execv(command[0], command)
    # Windows cannot replace a process. The program hears Ctrl-C too, and may need time to clean up.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main()
