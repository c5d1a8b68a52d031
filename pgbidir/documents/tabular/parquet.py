"""Reads Parquet, through the optional pyarrow."""

from functools import partial
from itertools import chain
from typing import IO, Any

import numpy as np

from pgbidir.documents.records import Row, Rows
from pgbidir.documents.sources import Source, library_errors
from pgbidir.documents.tabular.values import Binary, Object, Shown, clock_time

_NANOSECONDS_IN = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def parquet_rows(source: Source) -> Rows:
    damage = "cut off, damaged or not Parquet"
    with source.seekable() as file, library_errors(source.name, "pyarrow", damage, "copy it again"):
        table = _open(file)
        names, batches = table.schema_arrow.names, table.iter_batches(batch_size=64, use_threads=False)
        rows = chain.from_iterable(zip(*map(_values, batch.columns), strict=True) for batch in batches)
        for number, row in enumerate(rows, 1):
            yield Row(f"{source.name}: row {number}", zip(names, row, strict=True))


def _open(file: IO[bytes]) -> Any:
    """Opens a file so that Spark's INT96 timestamps come in nanoseconds, unless one is too far off for that.

    Outside the years 1677 to 2262, as the common 9999-12-31 is, pyarrow would silently give another date.
    """
    import pyarrow.parquet

    # With no buffer size, pyarrow loads a whole row group, which is often the whole corpus.
    table = partial(pyarrow.parquet.ParquetFile, file, buffer_size=1 << 20, pre_buffer=False)
    fine, coarse = table(), table(coerce_int96_timestamp_unit="us")
    pairs = zip(fine.schema_arrow, coarse.schema_arrow, strict=True)
    types = {column.name: column.type for column, other in pairs if column.type != other.type}
    try:
        for batch in coarse.iter_batches(columns=list(types), use_threads=False) if types else ():
            for name, column in zip(batch.schema.names, batch.columns, strict=True):
                column.cast(types[name])
    except pyarrow.ArrowInvalid:
        return coarse
    return fine


def _values(array: Any) -> list[object]:
    from pyarrow import types

    if types.is_string(array.type) or types.is_integer(array.type) or types.is_float64(array.type):
        return array.to_pylist()
    return [_value(scalar) if scalar.is_valid else None for scalar in array]


def _value(scalar: Any) -> object:
    """Converts one value. `as_py` alone fails on nanoseconds and far years, and lengthens short floats."""
    import pyarrow as pa

    match scalar:
        case pa.MapScalar():
            keys, items = map(_values, scalar.values.flatten())
            names = (key if isinstance(key, Binary) else str(key) for key in keys)
            return Object(zip(names, items, strict=True))
        case pa.ListScalar():
            return _values(scalar.values)
        case pa.StructScalar():
            fields = enumerate(scalar.type)
            return Object(
                (field.name, _value(scalar[i]) if scalar[i].is_valid else None) for i, field in fields
            )
        case pa.ExtensionScalar() if scalar.type.extension_name == "arrow.uuid":
            return Shown(str(scalar.as_py()))
        case pa.ExtensionScalar() | pa.DictionaryScalar():
            return _value(scalar.value)
        case pa.TimestampScalar():
            return Shown(_timestamp(scalar.value * _NANOSECONDS_IN[scalar.type.unit], scalar.type.tz))
        case pa.Time32Scalar() | pa.Time64Scalar() | pa.DurationScalar():
            return Shown(clock_time(scalar.value * _NANOSECONDS_IN[scalar.type.unit]))
        case pa.Date32Scalar() | pa.Date64Scalar():
            return Shown(str(np.datetime64(scalar.cast(pa.date32()).value, "D")))
        case pa.BinaryScalar() if not isinstance(scalar, pa.StringScalar):
            return Binary(scalar.as_py())
        case pa.FloatScalar():
            return float(str(np.float32(scalar.as_py())))
        case pa.HalfFloatScalar():
            return float(str(np.float16(scalar.as_py())))
    return Shown(f"{scalar.as_py():f}") if pa.types.is_decimal(scalar.type) else scalar.as_py()


def _timestamp(nanoseconds: int, zone: str | None) -> str:
    """Spells a time in its own zone, or in UTC if Python lacks that zone or that year."""
    import pyarrow as pa

    seconds, offset = nanoseconds // 10**9, ""
    if zone:
        try:
            local = pa.scalar(seconds, pa.timestamp("s", zone)).as_py()
            nanoseconds += int(local.utcoffset().total_seconds()) * 10**9
            offset = local.isoformat()[len("2000-01-01T00:00:00") :]
        except (OverflowError, ValueError, KeyError):
            offset = "+00:00"
    days, time = divmod(nanoseconds, 86_400 * 10**9)
    return f"{np.datetime64(days, 'D')} {clock_time(time)}{offset}"
