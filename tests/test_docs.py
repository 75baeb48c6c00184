"""The manual's examples, followed from top to bottom in a folder of their own."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from acl_validate.fixtures.inputs.patterns import PATTERNS
from acl_validate.importers.case_file import read_cases
from acl_validate.runner.known import read_known
from acl_validate.sweep.settings import settings_from

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
MODEL_PAGES = ("README.md", "models.md", "blame.md")
NEEDS = {
    "README.md": ["onnxruntime"],
    "blame.md": ["onnxruntime", "torch"],
    "block-formats.md": ["cc"],
    "ggml.md": ["ggml"],
    "graphs.md": ["onnxruntime"],
    "models.md": ["onnxruntime", "torch"],
    "native.md": ["cc", "aarch64-linux-gnu-gcc", "qemu-aarch64"],
    "onnx-runtimes.md": ["onnxruntime"],
    "reproducers.md": ["onnxruntime"],
    "runtimes.md": ["litert"],
    "torch.md": ["torch"],
}
# CI runs these as steps of their own.
ELSEWHERE = re.compile(r"^(pip|make|sudo apt|python -m acl_validate.backends.acl|(pytest|python) tests/)|--backend acl")


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.S | re.M)


def shell(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")} | {"PATH": path}
    return subprocess.run(["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True)


def write_model(path):
    import numpy as np
    from onnx import TensorProto, helper, numpy_helper, save

    images = helper.make_tensor_value_info("images", TensorProto.FLOAT, ["batch", 3, 8, 8])
    nodes = [helper.make_node("Conv", ["images", "w"], ["c"], "conv"), helper.make_node("Relu", ["c"], ["y"], "relu")]
    weights = [numpy_helper.from_array(np.ones((4, 3, 3, 3), np.float32), "w")]
    graph = helper.make_graph(nodes, "net", [images], [helper.make_empty_tensor_value_info("y")], weights)
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    np.savez(path.with_name("feed.npz"), images=np.random.default_rng(0).random((1, 3, 8, 8), np.float32))


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.runtime(*NEEDS[page.name])] if page.name in NEEDS else [])
        for page in PAGES
        if page.name != "findings.md" and {language for language, _ in blocks(page)} & {"sh", "python"}
    ],
)
def test_examples(page, tmp_path, monkeypatch):
    """A block whose first line names a file is saved as that file. A command may be marked `# exits with N`."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    if page.name == "CONTRIBUTING.md":
        shutil.copytree(ROOT / "acl_validate", tmp_path / "acl_validate")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    if page.name in MODEL_PAGES:
        write_model(tmp_path / "resnet18.onnx")
    for language, text in blocks(page):
        if named := re.match(r"(?:#|//) ([\w/]+\.\w+)\n", text):
            (tmp_path / named[1]).write_text(text)
        elif language == "python":
            (tmp_path / "example.py").write_text(text)
            done = shell("python example.py", tmp_path)
            assert done.returncode == 0, text + done.stderr
        elif language == "sh":
            for line in (line for line in text.splitlines() if not ELSEWHERE.search(line)):
                done, marked = shell(line, tmp_path), re.search(r"# exits with (\d)", line)
                assert done.returncode == int(marked[1] if marked else 0), line + done.stdout[-3000:] + done.stderr
        elif "[tool.acl-validate]" in text:
            (tmp_path / "pyproject.toml").write_text(text)
            assert settings_from({}).backend
        elif page.name == "case-files.md" and language:
            (tmp_path / f"cases.{language}").write_text(text)
            assert list(read_cases(tmp_path / f"cases.{language}"))
        elif "[[known]]" in text:
            (tmp_path / "known.toml").write_text(text)
            assert read_known(tmp_path / "known.toml")


@pytest.mark.parametrize(
    ("name", "code"),
    [("softshrink.py", 0), ("numpy_backend.py", 1), ("test_with_pytest.py", 0), ("test_acl_pooling.py", 0)],
)
def test_example_files(name, code, tmp_path):
    """Each one's docstring ends in its command."""
    shutil.copy(ROOT / "examples" / name, tmp_path)
    done = shell((tmp_path / name).read_text().split('"""')[1].strip().splitlines()[-1], tmp_path)
    assert done.returncode == code, done.stdout[-3000:] + done.stderr
    assert "skipped" not in done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_operators_page_is_current():
    script = runpy.run_path(str(ROOT / "scripts/operators_page.py"))
    assert "\n".join(script["sections"]()) == (ROOT / "docs/operators.md").read_text(), "run `make docs`"


def test_every_shared_pattern_is_described():
    page = (ROOT / "docs/suites.md").read_text()
    assert [name for name in PATTERNS if f"`{name}`" not in page] == []
