import io

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acl_validate.core.errors import UsageError
from acl_validate.fixtures.fixture import find_fixture
from acl_validate.importers.case_file import read_cases, write_cases
from acl_validate.signatures.cases import parse_id

X = np.arange(6, dtype=np.float32).reshape(2, 3)


def read(folder, x, dtype="float32"):
    (folder / "cases.csv").write_text(f"op,dtype,x,y\nadd,{dtype},{x},1\n")
    (case,) = read_cases(folder / "cases.csv")
    return case


def test_the_id_follows_the_values_not_the_file(tmp_path):
    np.save(tmp_path / "My x.npy", X)
    np.save(tmp_path / "odd.npy", np.asfortranarray(X).astype(">f8"))
    np.savez_compressed(tmp_path / "all.npz", x=X, same=X, other=X + 1)
    found = [read(tmp_path, name) for name in ("My x.npy", "odd.npy", "all.npz", "all.npz:same")]
    assert len({*found, read(tmp_path, "My x.npy", dtype="")}) == 1
    assert read(tmp_path, "all.npz:other") != found[0]
    for case in found:
        x = find_fixture("add").inputs(case, 0)["x"]
        assert (x.tolist(), x.dtype, x.flags.c_contiguous) == (X.tolist(), X.dtype, True)


def test_bfloat16_and_scalars_survive_numpy_save(tmp_path):
    np.save(tmp_path / "x.npy", X.astype(ml_dtypes.bfloat16))
    assert find_fixture("add").inputs(read(tmp_path, "x.npy", "bfloat16"), 0)["x"].tolist() == X.tolist()
    np.save(tmp_path / "x.npy", np.float32(2))
    assert find_fixture("add").inputs(read(tmp_path, "x.npy"), 0)["x"].tolist() == 2


@pytest.mark.parametrize("suffix", ["csv", "json", "toml"])
def test_a_written_file_finds_its_inputs(tmp_path, suffix):
    np.savez(tmp_path / "all.npz", a=X, b=X + 1)
    case = read(tmp_path, "all.npz:b")
    write_cases([case], tmp_path / "elsewhere" / f"a.{suffix}")
    assert [found.captures for found in read_cases(tmp_path / "elsewhere" / f"a.{suffix}")] == [case.captures]


def test_a_changed_or_unnamed_file_is_refused(tmp_path):
    np.save(tmp_path / "x.npy", X)
    case = read(tmp_path, "x.npy")
    np.save(tmp_path / "x.npy", X + 1)
    with pytest.raises(UsageError, match="has changed"):
        find_fixture("add").inputs(case, 0)
    with pytest.raises(UsageError, match="--cases"):
        find_fixture("add").inputs(parse_id(case.id), 0)


@pytest.mark.parametrize(
    ("array", "dtype", "message"),
    [
        (np.array([{}], object), "float32", "pickled"),
        (np.array(["a"]), "float32", "not real numbers"),
        (np.array([0.1]), "float32", "cannot hold exactly"),
        (np.array([-1], np.int8), "uint8", "cannot hold exactly"),
        (np.array([np.nan]), "int32", "cannot hold exactly"),
        (X.astype(ml_dtypes.bfloat16), "float16", "untyped"),
    ],
)
def test_unfit_arrays(tmp_path, array, dtype, message):
    np.save(tmp_path / "x.npy", array)
    with pytest.raises(UsageError, match=f"row 2, column x: .*{message}"):
        read(tmp_path, "x.npy", dtype)


def test_a_huge_array_is_refused_from_its_header(tmp_path):
    with (tmp_path / "x.npy").open("wb") as stream:
        np.lib.format.write_array_header_1_0(stream, {"descr": "<f4", "fortran_order": False, "shape": (10**12,)})
    with pytest.raises(UsageError, match="--max-elements"):
        read(tmp_path, "x.npy")


def test_values_that_the_reference_refuses(tmp_path):
    np.save(tmp_path / "rois.npy", np.float32([[5, 0, 0, 2, 2]]))
    (tmp_path / "a.csv").write_text("op,dtype,x,rois,output_size,spatial_scale\nroi_align,float32,1x1x4x4,rois.npy,2,1")
    with pytest.raises(UsageError, match=r"row 2: roi_align is not defined for the values in rois\.npy"):
        read_cases(tmp_path / "a.csv")


@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
@given(place=st.integers(0, 400), junk=st.binary(max_size=3), lost=st.sampled_from([0, 1, 2, 3, 999]))
def test_damaged_arrays_give_a_clear_error(tmp_path_factory, save, place, junk, lost):
    save(stream := io.BytesIO(), X)
    raw, folder = stream.getvalue(), tmp_path_factory.getbasetemp()
    place %= len(raw)
    (folder / "x.npz").write_bytes(raw[:place] + junk + raw[place + lost :])
    try:
        assert read(folder, "x.npz").captures
    except UsageError as error:
        assert "row 2" in str(error)
