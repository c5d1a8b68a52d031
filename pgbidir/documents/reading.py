"""`pgbidir.read`: the documents of any files that the command line reads."""

import os
from collections.abc import Iterator
from typing import Any

from pgbidir.config import Flags, ReadConfig, settings_of
from pgbidir.documents import read_corpus
from pgbidir.documents.document import Document
from pgbidir.errors import UserError


def read(path: str | os.PathLike[str], **flags: Any) -> Iterator[Document]:
    """Yields a document for each article in a file, a folder or a glob, reading as it goes.

    Args:
        path: What `pgbidir summarize` takes: pages, PDFs, mail, tables and so on.
        **flags: Those that say how to read, such as `encoding="cp1250"` or `source_field="body"`.

    Example:
        for document in pgbidir.read("papers/*.pdf"):
            print(document.name, document.title)
    """
    known = [field.name for field in settings_of(ReadConfig)]
    if unknown := sorted(flags.keys() - known):
        raise UserError(f"{unknown[0]} is no flag of reading: give one of {', '.join(known)}")
    records = read_corpus(os.fspath(path), Flags(flags).section(ReadConfig), need_summary=False)
    return (Document.parse(record.article, record.name or record.place) for record in records)
