"""Install the package as users do, each way into a clean environment, and use it from another folder."""

import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PINNED = ["-c", str(ROOT / "constraints.txt")]
OLDEST = [requirement.replace(">=", "==") for requirement in PROJECT["dependencies"]]
TESTS_FOR_OLDEST = [
    "tests/tolerance/test_tolerance.py",
    "tests/test_compatibility.py",
    "tests/test_plugin.py",
    "tests/sweep/test_sweeps.py",
    "tests/reporting/test_summary.py",
    "tests/runner/test_known_files.py",
    "tests/importers/test_case_files.py",
]
SHIPPED = "import acl_validate, pathlib; print(*pathlib.Path(acl_validate.__file__).parent.rglob('*'), sep='\\n')"

CHECK_AND_MODEL = """
import numpy as np
import onnx.parser
from acl_validate import check

check(lambda x: x * x, lambda x: x**2, shapes={"x": "N"})
text = '<ir_version: 8, opset_import: ["": 17]> twice (float[4] x) => (float[4] y) { y = Add(x, x) }'
onnx.save(onnx.parser.parse_model(text), "m.onnx")
np.savez("feed.npz", x=np.float32([1, 2, 3, 4]))
"""


def run(*command: object, folder: Path) -> str:
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} ended with {done.returncode}:\n{done.stdout[-6000:]}{done.stderr}")
    return done.stdout


def install(folder: Path, *requirements: object) -> Path:
    venv.create(folder / "env")
    programs = folder / "env/bin"
    run(sys.executable, "-m", "pip", "--python", programs / "python", "install", *requirements, folder=folder)
    return programs


def use(programs: Path, folder: Path) -> None:
    """A backend in Python, and one in C."""
    shipped = run(programs / "python", "-c", SHIPPED, folder=folder)
    missing = [name for name in run("git", "ls-files", "acl_validate", folder=ROOT).split() if name not in shipped]
    if missing:
        sys.exit(f"not installed: {missing}")
    command = programs / "acl-validate"
    run(command, "new-backend", "mine.py", folder=folder)
    run(command, "run", "--backend", "mine.py", "-n", 2, "--dtype", "float32", "--out", "out", folder=folder)
    run(command, "report", "out", "--format", "html", "--output", "out.html", folder=folder)
    run(programs / "pytest", "--acl-backend", "mine.py", "--acl-shard", "1/20", folder=folder)
    run(command, "new-backend", "mine.c", folder=folder)
    include = run(command, "include-dir", folder=folder).strip()
    run("cc", "-I", include, "mine.c", "-o", "runner", "-lm", folder=folder)
    run(command, "run", "--backend", "exec:./runner", "--shard", "1/4", folder=folder)


def check_and_blame(programs: Path, folder: Path) -> None:
    (folder / "both.py").write_text(CHECK_AND_MODEL)
    run(programs / "python", "both.py", folder=folder)
    run(programs / "acl-validate", "blame", "m.onnx", "--inputs", "feed.npz", "--backend", "mine.py", folder=folder)


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        builder = install(scratch, *PINNED, "build")
        run(builder / "python", "-m", "build", "--outdir", scratch / "dist", ROOT, folder=scratch)
        wheel, sdist = (next((scratch / "dist").glob(pattern)) for pattern in ("*.whl", "*.tar.gz"))
        ways = {
            "wheel": [*PINNED, f"{wheel}[onnx]"],
            "sdist": [*PINNED, sdist],
            "git": [*PINNED, f"acl-validate[onnx] @ git+file://localhost{ROOT}"],  # older pips need the host
            "oldest": [wheel, *OLDEST, "hypothesis"],
        }
        for name, requirements in ways.items():
            (scratch / name).mkdir()
            programs = install(scratch / name, *requirements)
            use(programs, scratch / name)
            if name in ("wheel", "git"):
                check_and_blame(programs, scratch / name)
            print(f"{name}: installs, and validates a backend", flush=True)
        tests = run(programs / "pytest", "-q", "-n", "auto", *TESTS_FOR_OLDEST, folder=ROOT)
        print("oldest:", tests.strip().splitlines()[-1])


if __name__ == "__main__":
    main()
