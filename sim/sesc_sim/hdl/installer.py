"""Installs conda-forge packages into a folder: `python -m ... FOLDER PACKAGE ...`.

A conda folder cannot be moved, so it is filled in place, under a lock, and marked when whole.
"""

import asyncio
import os
import shutil
import sys
from pathlib import Path

import rattler
from filelock import FileLock

from sesc_sim.files import replace_file
from sesc_sim.hdl.tools import INSTALLED_MARK, channel


async def _fill(prefix: Path, packages: list[str]) -> None:
    downloads = prefix / ".downloads"
    records = await rattler.solve(
        [channel()],
        packages,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)
    shutil.rmtree(downloads, ignore_errors=True)
    # GCC splits its settings at spaces, and conda writes the folder into them as it is.
    for specs in prefix.glob("lib/gcc/*/*/specs"):
        escaped = str(prefix).replace(" ", "\\ ")
        replace_file(specs, specs.read_text().replace(str(prefix), escaped))


def main(prefix: Path, packages: list[str]) -> int:
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{prefix}.lock"):
            if not (prefix / INSTALLED_MARK).exists():
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(_fill(prefix, packages))
                (prefix / INSTALLED_MARK).touch()
    except Exception as error:  # rattler's errors have no common base.
        print(error, flush=True)
        return 1
    return 0


if __name__ == "__main__":
    # rattler's threads can crash an orderly shutdown of the interpreter.
    os._exit(main(Path(sys.argv[1]), sys.argv[2:]))
