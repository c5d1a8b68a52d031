"""Articles saved in each format that pgbidir reads, for `doors.py` to time."""

import csv
import html
import json
import mailbox
import zipfile
from collections.abc import Callable, Sequence
from email.message import EmailMessage
from pathlib import Path

Rows = Sequence[dict[str, str]]  # each has an `article` and a `summary`

_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def _text(path: Path, rows: Rows) -> None:
    path.write_text("\n\n".join(row["article"] for row in rows), "utf-8")


def _html(path: Path, rows: Rows) -> None:
    parts = (f"<h2>Part {n}</h2><p>{html.escape(row['article'])}</p>" for n, row in enumerate(rows))
    path.write_text(f'<meta charset="utf-8"><body><article>{"".join(parts)}</article></body>', "utf-8")


def _docx(path: Path, rows: Rows) -> None:
    body = "".join(f"<p><r><t>{html.escape(row['article'])}</t></r></p>" for row in rows)
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("word/document.xml", f'<document xmlns="{_WORD}"><body>{body}</body></document>')


def _pdf(path: Path, rows: Rows) -> None:
    from fpdf import FPDF

    pdf = FPDF()
    pdf.add_page()
    pdf.set_font("Times", size=11)
    for row in rows:
        pdf.multi_cell(
            0, 5, row["article"].encode("latin-1", "ignore").decode("latin-1") + "\n\n", new_x="LEFT"
        )
    pdf.output(str(path))


def _message(text: str) -> EmailMessage:
    message = EmailMessage()
    message["From"], message["Subject"] = "desk@example.org", "News"
    message.set_content(text)
    return message


def _eml(path: Path, rows: Rows) -> None:
    path.write_bytes(bytes(_message("\n\n".join(row["article"] for row in rows))))


def _mbox(path: Path, rows: Rows) -> None:
    box = mailbox.mbox(path)
    for row in rows:
        box.add(_message(row["article"]))
    box.close()


def _jsonl(path: Path, rows: Rows) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")


def _csv(path: Path, rows: Rows) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])


def _xlsx(path: Path, rows: Rows) -> None:
    from openpyxl import Workbook

    book = Workbook()
    for values in (rows[0].keys(), *(row.values() for row in rows)):
        book.active.append(list(values))
    book.save(path)


def _parquet(path: Path, rows: Rows) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.Table.from_pylist(list(rows)), path)


# The first six make one long document of the rows, and the others keep them apart.
WRITERS: dict[str, Callable[[Path, Rows], None]] = {
    "txt": _text,
    "md": _text,
    "html": _html,
    "docx": _docx,
    "pdf": _pdf,
    "eml": _eml,
    "mbox": _mbox,
    "jsonl": _jsonl,
    "csv": _csv,
    "xlsx": _xlsx,
    "parquet": _parquet,
}
