"""Reads every mode's input, a record at a time. docs/data.md describes the formats."""

from pgbidir.text.readers.binary import write_bin
from pgbidir.text.readers.corpus import read_corpus
from pgbidir.text.readers.decoding import clean, read_lines
from pgbidir.text.readers.files import find_files, find_inputs
from pgbidir.text.readers.records import Record, in_batches
from pgbidir.text.readers.summaries import read_summaries
