"""Fetching Debian's arm64 packages of ACL. apt works under private state, so the host is unchanged."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from acl_validate.core.errors import UsageError

SUITE = "trixie"
# The library is built against a newer C and C++ runtime than the host may have, so those come with it.
PACKAGES = ("libarm-compute-dev", "libarm-compute43", "libc6", "libstdc++6", "libgcc-s1")
MIRROR_VARIABLE = "ACL_VALIDATE_DEBIAN_MIRROR"

_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_OTHERWISE = "or set ACL_DIR to a build of ACL"


def fetch(sysroot: Path) -> None:
    """Unpack the packages into `sysroot`, which appears whole or not at all."""
    for tool in ("apt-get", "dpkg"):
        if shutil.which(tool) is None:
            raise UsageError(f"fetching Debian's packages of ACL needs {tool}: install apt, {_OTHERWISE}")
    if not _KEYRING.is_file():
        raise UsageError(f"checking Debian's packages needs its keys: install debian-archive-keyring, {_OTHERWISE}")
    source = f"deb [arch=arm64 signed-by={_KEYRING}] {mirror()} {SUITE} main\n"
    with tempfile.TemporaryDirectory(dir=sysroot.parent) as folder:
        work = Path(folder)
        for name in ("lists/partial", "cache/archives/partial", "root"):
            (work / name).mkdir(parents=True)
        (work / "status").touch()
        (work / "sources.list").write_text(source)
        settings = {
            "APT::Architecture": "arm64",
            "APT::Architectures": "arm64",
            "APT::Update::Error-Mode": "any",
            "Acquire::Languages": "none",
            "Dir::State::Lists": work / "lists",
            "Dir::State::Status": work / "status",
            "Dir::Cache": work / "cache",
            "Dir::Etc::SourceList": work / "sources.list",
            "Dir::Etc::SourceParts": "-",
        }
        # The host's hooks tend the host's own caches. A file given with -c is read last, so it can clear them.
        hooks = ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success")
        (work / "apt.conf").write_text("".join(f"#clear APT::Update::{hook};\n" for hook in hooks))
        apt = ["apt-get", "-q", "-c", "apt.conf", *(f"-o{name}={value}" for name, value in settings.items())]
        _run([*apt, "update"], work)
        _run([*apt, "download", *PACKAGES], work)
        for package in work.glob("*.deb"):
            _run(["dpkg", "-x", package.name, "root"], work)
        (work / "root/lib").symlink_to("usr/lib")
        (work / "root").rename(sysroot)


def mirror() -> str:
    if named := os.environ.get(MIRROR_VARIABLE):
        return named
    listing = _run(["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI) $(RELEASE)"], Path("/"))
    if found := debian_source(listing):
        return found
    raise UsageError(f"apt's sources name no Debian mirror: set {MIRROR_VARIABLE} to the address of one, {_OTHERWISE}")


def debian_source(listing: str) -> str | None:
    """The address of Debian's own archive, among lines of an address and a suite."""
    suites = ("bullseye", "bookworm", "trixie", "forky", "sid", "oldstable", "stable", "testing", "unstable")
    sources = (line.partition(" ") for line in listing.splitlines())
    addresses = [address.rstrip("/") for address, _, suite in sources if suite in suites]
    # Vendors' repositories borrow Debian's suite names, and sometimes end in /linux/debian too.
    likely = [address for address in addresses if address.endswith("debian")]
    return min(likely, key=lambda address: address.count("/"), default=None)


def _run(command: list[str], folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise UsageError(f"{command[0]} failed to fetch Debian's packages of ACL: {done.stderr.strip()[-1500:]}")
    return done.stdout
