"""Build the environment of cpu.yaml on a machine that has Python alone: no conda, no compiler.

    python envs/build.py FOLDER [FURTHER CONDA PACKAGES]

py-rattler, which it fetches into that folder, installs conda-forge's packages.
"""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

TOOLS = ["py-rattler>=0.20,<0.31", "pyyaml>=6"]


def pip_install(python: object, *arguments: str) -> None:
    subprocess.run([str(python), "-m", "pip", "install", "--quiet", *arguments], check=True)


async def build(folder: Path, further: list[str]) -> None:
    import rattler
    import yaml

    wanted = yaml.safe_load(Path(__file__).with_name("cpu.yaml").read_bytes())
    *packages, from_pip = wanted["dependencies"]
    specs = list(map(rattler.MatchSpec, packages + further))
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(wanted["channels"], specs, virtual_packages=machine)
    await rattler.install(records, folder)
    python = folder / ("python.exe" if os.name == "nt" else "bin/python")
    pip_install(python, "--only-binary=:all:", "--no-warn-script-location", *from_pip["pip"])


if __name__ == "__main__":
    environment = Path(sys.argv[1]).absolute()
    tools = str(environment / "tools")
    try:
        pip_install(sys.executable, "--target", tools, *TOOLS)
        sys.path.insert(0, tools)
        asyncio.run(build(environment, sys.argv[2:]))
    except Exception as error:
        sys.exit(f"Setting up failed: {error}\nCheck the connection and the disk, and start again.")
