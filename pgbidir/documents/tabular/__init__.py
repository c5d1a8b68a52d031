"""Files that hold a record a row, in and out: CSV, sheets, JSON, Parquet and the 2017 code's .bin."""
