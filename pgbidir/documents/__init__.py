"""Reads every mode's input, a record at a time, and writes tables. docs/data.md describes the formats."""

from pgbidir.documents.corpus import read_corpus
from pgbidir.documents.decoding import clean, read_lines
from pgbidir.documents.files import find_files, find_inputs
from pgbidir.documents.records import Record, in_batches
from pgbidir.documents.summaries import read_summaries
from pgbidir.documents.tabular.binary import write_bin
