import gzip
import json

import numpy as np
import pyarrow as pa
import pytest
import scipy.io
import scipy.sparse

from eigenscope import InputError
from eigenscope.engine.readers import archives
from eigenscope.engine.readers.table_files import read_table
from eigenscope.engine.readers.tensors import open_arrays
from eigenscope.engine.readers.text import read_bytes
from tests.engine.fuzz_seeds import parquet, saved, workbook


def test_only_an_unusual_ratio_is_refused(write, monkeypatch):
    blank, varied = b"\n" * 2_000_000, np.random.default_rng(0).integers(48, 58, 2_000_000, np.uint8).tobytes()
    assert read_bytes(write("blank.gz", gzip.compress(blank))) == blank
    monkeypatch.setattr(archives, "ANY_RATIO_BYTES", 1000)
    assert read_bytes(write("varied.gz", gzip.compress(varied))) == varied
    with pytest.raises(InputError, match="unpack it first"):
        read_bytes(write("blank.gz", gzip.compress(blank)))


def test_a_sheet_keeps_its_line_numbers(write):
    table = read_table(write("a.xlsx", workbook([], C4="é", D4=1, C6="b", D6=2)), False, ())
    assert (table.texts(0)[:], table.line_of(0), table.line_of(1)) == (["é", "b"], 4, 6)


@pytest.mark.parametrize("options", [{}, {"use_dictionary": False, "column_encoding": {"a": "DELTA_BYTE_ARRAY"}}])
def test_parquet_texts_in_several_groups(write, options):
    texts = ["x", None, "y", "x", "z"]
    columns = {"a": texts, "b": pa.array(texts).dictionary_encode(), "c": [texts] * 5}
    table = read_table(write("a.parquet", parquet(columns, row_group_size=2, **options)), None, ())
    assert [column.to_pylist() for column in table.columns] == [["x", "", "y", "x", "z"]] * 2


def test_a_damaged_parquet_column_is_refused(write):
    data = parquet({"a": [1.5, 2.5, None]})
    counts = b"\x26\x02\x04"  # Thrift's list of how many values are missing and present
    assert data.count(counts) == 1
    with pytest.raises((InputError, OSError), match="histogram"):
        read_table(write("a.parquet", data.replace(counts, b"\x16\x82\x00")), None, ())


def test_brackets_in_json_strings_are_no_nesting(write):
    text = '\\"[{' * 500 + "\\"
    table = read_table(write("a.jsonl", (json.dumps({"a": text, "b": "[" * 500}) + "\n") * 2), None, ())
    assert table.texts(0)[:] == [text] * 2


@pytest.mark.parametrize("options", [{"format": "4"}, {}, {"do_compression": True}])
def test_matlab_variables_after_others_that_are_not_read(write, options):
    values = {"z": np.eye(2) * 1j, "s": scipy.sparse.csc_array(np.eye(3)), "text": "abc", "x": np.eye(2, dtype="u1")}
    with open_arrays(write("a.mat", saved(scipy.io.savemat, values, **options))) as file:
        assert {name: array.kind for name, array in file.arrays.items()} == {"z": "O", "s": "O", "text": "U", "x": "f"}
        assert file.arrays["x"].read().tolist() == [[1, 0], [0, 1]]


def test_a_matlab_variable_of_an_unknown_type_is_refused(write):
    data = bytearray(saved(scipy.io.savemat, {"x": np.eye(2)}))
    data[-40] = 200
    with pytest.raises(InputError, match="damaged"), open_arrays(write("a.mat", data)):
        pass
