from collections import Counter

import pytest
from sample_backends import NOT, PREAMBLE, results, write_backend

from acl_validate import Place, UsageError, find_kernels
from acl_validate.reporting import table
from acl_validate.reporting.summary import Summary
from acl_validate.runner import places

TESTS = """
import pytest
from acl_validate import Exact, cases
from acl_validate.datasets import make

@pytest.mark.parametrize("case", cases("logical_not", make("x", [(3,), (7,), (1, 1, 1, 1, 2)])), ids=str)
def test_not(case, validate):
    validate(case, backend)
    assert os.environ.get("CALLED_HERE") is None

def test_tolerance(validate):
    (case,) = cases("logical_not", make("x", [(7,)]))
    assert validate(case, backend, tolerance=Absolute(1)).tolerance.startswith("Absolute")

def test_a_string(validate):
    validate("logical_not:bool:NCHW:x=3", "mine.py")

def test_a_local_backend(validate):
    local = Backend("local")
    local.kernel("logical_not", dtypes=["bool"])(lambda x: ~x)
    with pytest.raises(ValueError, match="in_process=True"):
        validate("logical_not:bool:NCHW:x=3", local)
    assert validate("logical_not:bool:NCHW:x=3", local, in_process=True).status == "pass"
"""


@pytest.mark.parametrize("flags", [[], ["-n", "2", "--import-mode=importlib"]])
def test_the_validate_fixture(pytester, flags):
    write_backend(pytester.path, NOT)
    marking = NOT.replace("    if x.ndim", "    os.environ['CALLED_HERE'] = '1'\n    if x.ndim")
    pytester.makepyfile(test_mine=PREAMBLE + marking + TESTS)
    run = pytester.runpytest_subprocess(*flags, "--acl-out=out")
    run.assert_outcomes(passed=4, failed=1, skipped=1)
    run.stdout.fnmatch_lines(
        ["*= acl_validate =*", "logical_not*bool*NCHW*", "FAILED  5 cases: 3 pass, 1 fail, 1 uns*"]
    )
    # Three backends ran x=3. One test passed x=7 under a tolerance, which does not hide that another failed it.
    stored = [(row["id"].split(":")[3], row["kernel_name"], row["status"]) for row in results(pytester.path / "out")]
    assert sorted(stored) == [
        ("x=1x1x1x1x2", "logical_not@mine#2", "unsupported"),
        ("x=3", "logical_not", "pass"),
        ("x=3", "logical_not@mine", "pass"),
        ("x=3", "logical_not@mine#2", "pass"),
        ("x=7", "logical_not@mine#2", "fail"),
    ]
    assert "x=7:data=random --backend test_mine.py\n" in table.render(Summary.of([pytester.path / "out"]))
    run.stdout.fnmatch_lines(["*acl-validate repro logical_not:bool:NCHW:x=7:data=random --backend test_mine.py"])


SELECTABLE = """
import pytest
from acl_validate import cases
from acl_validate.datasets import PadStrideInfo, TensorShape, table

rows = table(
    "In kernel info label",
    (TensorShape(11, 9, 3), 3, PadStrideInfo(2, 1), "stem"),
    (TensorShape(7, 5, 3), 2, PadStrideInfo(), "neck"),
)

@pytest.mark.parametrize("case", cases("max_pool", rows))
def test_pool(case):
    pass
"""


def selected(pytester, expression, *flags):
    run = pytester.inline_run("--collect-only", "-k", expression, *flags)
    return [item.name for item in run.getcall("pytest_collection_finish").session.items]


@pytest.mark.parametrize(
    "expression", ["3x9x11", "x=1x3x9x11:", "In=11,9,3:kernel=3", "stride2,1", "stem", "pool and not x=7,5,3:"]
)
def test_k_selects_a_parametrised_test_by_shape_and_description(pytester, expression):
    pytester.makepyfile(test_mine=SELECTABLE)
    assert selected(pytester, expression) == ["test_pool[case0]"]


def test_k_selects_items_of_the_suite_by_shape_and_description(pytester):
    kernel = '@backend.kernel("roi_pool", dtypes=["F32"])\ndef roi_pool(x, rois, output_size, spatial_scale): ...'
    flags = ["--acl-backend", str(write_backend(pytester.path, kernel)), "--acl-op", "roi_pool"]
    wanted = "roi_pool:float32:NCHW:x=1x3x47x50:rois=40x5:output_size=9x9:spatial_scale=0.125:data=random"
    for expression in ("In=50,47,3:Info=9x9~0.125", "x=50,47,3: and 40x5 and spatial_scale=0.125"):
        assert selected(pytester, expression, *flags) == [wanted]


@pytest.mark.parametrize("flags", [[], ["-n", "2"]])
def test_a_sweep_needs_no_test_file(pytester, flags):
    pytester.makepyfile(test_unrelated="def test_it(): assert False")
    pytester.makefile(
        ".toml", known='format = 1\n[[known]]\nop = "logical_not"\ndtype = "bool"\nstatus = "fail"\nreason = "r"'
    )
    arguments = ["--acl-backend", write_backend(pytester.path, NOT), "--acl-known=known.toml", "--acl-out=out"]
    run = pytester.runpytest_subprocess(*arguments, "--acl-op", "logical_*", *flags)
    counts = Counter(row["status"] for row in results(pytester.path / "out"))
    assert len(counts) == 4
    run.assert_outcomes(
        passed=counts["pass"], failed=counts["fail"], skipped=counts["unsupported"], xfailed=counts["known"]
    )
    run.stdout.fnmatch_lines(["*shrunk from*", "logical_not*uint8*NCHW*"])


def test_bad_input_and_an_empty_sweep(pytester):
    backend = write_backend(pytester.path, NOT)
    pytester.runpytest_subprocess("--acl-backend", backend, "--acl-op", "addd").stderr.fnmatch_lines(
        ["*did you mean 'add'*"]
    )
    assert pytester.runpytest_subprocess("--acl-backend", backend, "--acl-op", "add").ret == 5


def test_options_of_a_sweep_are_not_passed_over_in_silence(pytester):
    pytester.makepyfile("def test_it(): pass")
    run = pytester.runpytest("--acl-op=add", "--acl-seed=1")
    run.assert_outcomes(passed=1)
    run.stdout.fnmatch_lines(["*without --acl-backend, these have no effect: --acl-op"])


def test_the_plugin_is_inert(pytester):
    pytester.makepyfile(
        "import sys\ndef test_it(): assert 'acl_validate.plugin' in sys.modules and 'numpy' not in sys.modules"
    )
    pytester.runpytest_subprocess("-p", "no:hypothesispytest").assert_outcomes(passed=1)


def test_kernels_are_found_in_the_order_of_the_places(tmp_path, monkeypatch):
    """Through a really installed entry point, on a target that no bundled backend has."""
    source = """
    backend.target = "dsp"
    backend.kernel("global_max_pool", dtypes=["float32"], name="planar")(lambda x: x)
    backend.kernel("global_max_pool", dtypes=["int8"], layouts=["NHWC"], name="packed")(lambda x: x)
    """
    write_backend(tmp_path, source, "dsp_kernels.py")
    (tmp_path / "dsp-1.dist-info").mkdir()
    (tmp_path / "dsp-1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: dsp\nVersion: 1\n")
    (tmp_path / "dsp-1.dist-info/entry_points.txt").write_text("[acl_validate.backends]\ndsp = dsp_kernels:backend\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(places, "_manifests", {})

    def names(*wanted):
        return [(kernel.backend, kernel.name) for kernel in find_kernels("global_max_pool", wanted)]

    assert names(Place("dsp", layout="NHWC"), Place("dsp")) == [("dsp", "packed"), ("dsp", "planar")]
    assert names(Place("dsp", "float32")) == [("dsp", "planar")]
    assert names(Place("dsp", "int8", "NCHW")) == names(Place("opencl")) == []
    with pytest.raises(UsageError, match="did you mean"):
        Place(dtype="float33")
