"""The arrays in a .mat or .npz file, by name. Nothing is unpickled."""

import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp

from mvgc.errors import InputError

# An array, a sparse matrix, or a list of those for a cell array.
Variables = dict[str, Any]


def read_variables(path: Path, ignored: Collection[str]) -> Variables:
    """The file's variables. The fields of a struct go by `struct.field`."""
    import h5py

    read = _npz if path.suffix.lower() == ".npz" else _hdf5_mat if h5py.is_hdf5(path) else _mat
    try:
        found = _flattened(read(path, ignored))
    except InputError:
        raise
    except (
        OSError,
        ValueError,
        TypeError,
        LookupError,
        zipfile.BadZipFile,
        zlib.error,
        scipy.io.matlab.MatReadError,
    ) as error:
        raise InputError(f"Could not read {path} as a {path.suffix} file ({error}). Save it again.") from None
    return {name: value for name, value in found.items() if name not in ignored}


def _flattened(fields: Variables, prefix: str = "") -> Variables:
    flat: Variables = {}
    for name, value in fields.items():
        flat |= _flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat


def _mat(path: Path, ignored: Collection[str]) -> Variables:
    content = scipy.io.loadmat(path, spmatrix=False)
    return {name: _mat_value(value) for name, value in content.items() if not name.startswith("__")}


def _mat_value(value: Any) -> Any:
    if value.dtype.names and value.size == 1:
        return {
            field: _mat_value(np.asarray(item) if isinstance(item, bytes) else item)
            for field, item in zip(value.dtype.names, value.item(), strict=True)
        }
    return [_mat_value(cell) for cell in value.ravel(order="F")] if value.dtype == object else value


def _hdf5_mat(path: Path, ignored: Collection[str]) -> Variables:
    import h5py

    def value_of(node: Any) -> Any:
        if "MATLAB_sparse" in node.attrs:
            # An empty matrix has neither values nor rows.
            parts = tuple(np.ravel(node.get(part, np.empty(0, int))) for part in ("data", "ir", "jc"))
            return _checked(sp.csc_array(parts, shape=(int(node.attrs["MATLAB_sparse"]), len(parts[2]) - 1)))
        if isinstance(node, h5py.Group):
            return {name: value_of(child) for name, child in node.items() if not name.startswith("#")}
        if h5py.check_dtype(ref=node.dtype):
            return [value_of(node.file[reference]) for reference in node[()].ravel()]
        if node.attrs.get("MATLAB_empty"):
            return np.empty((0, 0))
        # MATLAB stores columns first.
        values = np.asarray(node[()]).T
        is_text = node.attrs.get("MATLAB_class") in (b"char", "char")
        return np.array(["".join(map(chr, row)) for row in values]) if is_text else values

    with h5py.File(path, "r") as file:
        return value_of(file)


def _npz(path: Path, ignored: Collection[str]) -> Variables:
    arrays = {}
    with path.open("rb") as archive, np.lib.npyio.NpzFile(archive, allow_pickle=False) as file:
        for name in (name for name in file.files if name not in ignored):
            try:
                arrays[name] = np.asarray(file[name])
            except ValueError:
                raise InputError(
                    f"{name!r} in {path} holds pickled objects, which can run code and are never loaded. "
                    f"Save it as plain arrays, or leave it out with dataset.ignore=[{name}]."
                ) from None
    if {"format", "shape", "data"} <= arrays.keys():
        return {"edges": _checked(sp.csr_array(sp.load_npz(path)))}
    # A CSR matrix in pieces, as in adj_data, adj_indices, adj_indptr and adj_shape.
    for prefix in [name.removesuffix("indptr") for name in arrays if name.endswith("indptr")]:
        *parts, shape = (arrays.pop(prefix + part) for part in ("data", "indices", "indptr", "shape"))
        arrays[prefix.rstrip("._") or "edges"] = _checked(sp.csr_array(tuple(parts), shape=tuple(shape)))
    return arrays


def _checked(matrix: sp.sparray) -> sp.sparray:
    # SciPy trusts the indices, and would crash on one that is out of range.
    matrix.check_format()
    return matrix
