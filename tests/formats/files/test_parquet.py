import json
import sys

import pyarrow
import pyarrow.parquet
import pytest

from span_ner.errors import UserError
from span_ner.formats.files.parquet import read_rows

NANOSECONDS = pyarrow.timestamp("ns")
FINE, WHOLE = 1_700_000_000_123_456_789, 1_700_000_000_000_000_000


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        ("Zoë".encode(), pyarrow.binary(), "Zoë"),
        (b"\xff\xd8", pyarrow.binary(), {"base64": "/9g="}),
        ([1.5, float("nan"), float("inf")], pyarrow.list_(pyarrow.float64()), [1.5, None, None]),
        (FINE, NANOSECONDS, "2023-11-14 22:13:20.123456789"),
        (WHOLE, NANOSECONDS, "2023-11-14 22:13:20"),
        ([FINE], pyarrow.list_(NANOSECONDS), ["2023-11-14 22:13:20.123456789"]),
        ({"at": WHOLE}, pyarrow.struct({"at": NANOSECONDS}), {"at": "2023-11-14 22:13:20"}),
        (1, pyarrow.time64("ns"), "00:00:00.000000001"),
        (10**9, pyarrow.duration("ns"), "0:00:01"),
    ],
)
def test_every_value_becomes_json_with_no_pandas(value, kind, expected, tmp_path, monkeypatch):
    path = tmp_path / "a.parquet"
    pyarrow.parquet.write_table(pyarrow.table({"a": pyarrow.array([value], kind)}), path)
    monkeypatch.setitem(sys.modules, "pandas", None)
    [(_, row)] = read_rows(path)
    assert json.loads(json.dumps(row, allow_nan=False)) == {"a": expected}


def test_two_columns_of_one_name_are_refused(tmp_path):
    table = pyarrow.Table.from_arrays([["Ann"], ["Bo"]], ["text", "text"])
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    with pytest.raises(UserError, match="two columns named 'text'"):
        list(read_rows(tmp_path / "a.parquet"))
