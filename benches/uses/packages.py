"""The packages that the benchmark reads, and how each release is downloaded."""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from git import commit, git

TUNING, HELD_OUT = "tuning", "held out"


@dataclass(frozen=True)
class Package:
    language: str
    half: str
    name: str
    # Adjacent releases, oldest first, separated by spaces.
    versions: str
    # Where the library's own code is, within `root`.
    code: tuple[str, ...]
    # The folder of the archive that stands for the project's repository.
    root: str = "."
    # Build output and submodules, which the project's repository would not hold.
    left_out: tuple[str, ...] = ()
    c_flags: tuple[str, ...] = ()


PACKAGES = (
    Package("Python", TUNING, "werkzeug", "3.0.6 3.1.0 3.1.1 3.1.2 3.1.3", ("src",)),
    Package("Python", HELD_OUT, "urllib3", "2.2.2 2.2.3 2.3.0 2.4.0 2.5.0", ("src",)),
    Package("Rust", TUNING, "redb", "2.2.0 2.3.0 2.4.0", ("src",)),
    Package("Rust", HELD_OUT, "h2", "0.4.5 0.4.6 0.4.7 0.4.8 0.4.9 0.4.10", ("src",)),
    Package(
        "TypeScript",
        TUNING,
        "mobx",
        "6.10.2 6.11.0 6.12.0 6.12.1 6.12.3 6.12.4 6.12.5 6.13.0",
        ("src",),
        left_out=("dist",),
    ),
    Package(
        "TypeScript",
        HELD_OUT,
        "@trpc/server",
        "11.1.2 11.1.3 11.1.4 11.2.0 11.3.0 11.3.1 11.4.0 11.4.1 11.4.2",
        ("src",),
        left_out=("dist",),
    ),
    Package(
        "C",
        TUNING,
        "zstd-sys",
        "2.0.9+zstd.1.5.5 2.0.10+zstd.1.5.6",
        ("lib",),
        root="zstd",
        c_flags=("-Ilib", "-Ilib/common", "-DZSTD_MULTITHREAD"),
    ),
    Package(
        "C",
        HELD_OUT,
        "libnghttp2-sys",
        "0.1.8+1.55.1 0.1.9+1.58.0 0.1.10+1.61.0",
        ("lib",),
        root="nghttp2",
        left_out=("third-party",),
        c_flags=("-Ilib", "-Ilib/includes", "-DHAVE_ARPA_INET_H"),
    ),
)


def release(cache: Path, package: Package, version: str) -> Path:
    """A git repository whose one commit is this release."""
    folder = cache / "releases" / f"{package.name.replace('/', '-')}-{version}"
    if folder.exists():
        return folder
    print(f"Downloading {package.name} {version}", file=sys.stderr)
    folder.parent.mkdir(parents=True, exist_ok=True)
    # It is made aside and then renamed, so that an interrupted download leaves nothing.
    with tempfile.TemporaryDirectory(dir=folder.parent) as name:
        scratch = Path(name)
        with tarfile.open(download(package, version, scratch)) as archive:
            archive.extractall(scratch / "unpacked", filter="data")
        (top,) = (scratch / "unpacked").iterdir()
        tree = top / package.root
        for left_out in package.left_out:
            shutil.rmtree(tree / left_out)
        git(tree, "init", "--initial-branch=main")
        commit(tree, "Import the release")
        tree.rename(folder)
    return folder


def download(package: Package, version: str, folder: Path) -> Path:
    def run(*command: str) -> None:
        done = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, check=False
        )
        if done.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")

    name = package.name
    if package.language == "Python":
        # A wheel has no tests and no README, and a repository has both.
        pip = (sys.executable, "-m", "pip", "download", "--no-deps")
        run(*pip, "--no-binary", name, f"{name}=={version}")
        return next(folder.glob("*.tar.gz"))
    if package.language == "TypeScript":
        run("npm", "pack", f"{name}@{version}")
        return next(folder.glob("*.tgz"))
    # This fetches the one crate, without its dependencies.
    run("cargo", "info", f"{name}@{version}")
    home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    return next(home.glob(f"registry/cache/*/{name}-{version}.crate"))
