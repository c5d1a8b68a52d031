"""The texts are model-written."""

import gzip
from email.message import EmailMessage

import pytest

from pgbidir import Summarizer, UserError, read

NEWS = "The café in Łódź will close for two weeks, " + "and then for two more, " * 9 + "the owner says."


def mail(body, subject="Café", **options):
    message = EmailMessage()
    message["From"], message["Subject"] = "ana@example.org", subject
    message.set_content(body, **options)
    return message


@pytest.mark.parametrize("cte", ["quoted-printable", "base64", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-2", "windows-1250"])
@pytest.mark.parametrize("subtype", ["plain", "html"])
def test_a_body_is_decoded_under_its_subject(spelled, caplog, cte, charset, subtype):
    message = bytes(mail(NEWS, cte=cte, charset=charset, subtype=subtype))
    assert spelled("a.eml", message) == spelled("no-suffix", message) == f"# Café\n\n{NEWS}"
    assert not caplog.messages


def test_the_flag_overrules_a_messages_charset(spelled):
    message = bytes(mail(NEWS, charset="cp1250")).replace(b"cp1250", b"utf-8")
    assert spelled("a.eml", message, encoding="cp1250").endswith(NEWS)


@pytest.mark.parametrize(("plain", "expected"), [(NEWS, NEWS), ("View this in a browser.", "It is shut.")])
def test_one_alternative_is_read_and_no_attachment(spelled, plain, expected):
    message = mail(plain)
    message.add_alternative("<table><tr><td>It is shut.<td><img></table>", subtype="html")
    message.add_attachment("Not this.", filename="a.txt")
    assert spelled("a.eml", bytes(message)) == f"# Café\n\n{expected}"


@pytest.mark.parametrize(
    ("body", "subtype"),
    [
        ("Sell it\n\nOn 3 May, Bo <bo@example.org> wrote:\n> Keep the van.\n>\n>> Why?", "plain"),
        ("On 3 May at 9:07, Bo wrote:\n> Keep the van.\nSell it\n-- \nAna Roe, who signs.", "plain"),
        ("Sell it\n\n-----Original Message-----\nKeep the van.", "plain"),
        ("<p>Sell it<hr><p><b>From:</b> Bo<br>Sent: Monday<br>To: Ana<p>Keep the van.", "html"),
        ("Sell it<div class=gmail_signature>Ana Roe</div><blockquote>Keep the van.</blockquote>", "html"),
    ],
)
def test_older_mail_is_quotation_and_stays_out_of_the_summary(spelled, body, subtype):
    text = spelled("a.eml", bytes(mail(body, subtype=subtype)))
    assert "\n> Keep the van." in text and Summarizer.load().summarize(text) == "Café. Sell it"


def test_a_forwarded_message_is_the_text(spelled):
    body = "FYI\n\nBegin forwarded message:\n\n> From: Bo\n> Date: Monday\n>\n> The van is sold."
    assert spelled("a.eml", bytes(mail(body, "Fwd: Van"))) == "# Fwd: Van\n\nFYI\n\nThe van is sold."


def test_flowed_lines_are_joined(spelled):
    message = mail("> Why? \nThe van is so \nld to  \nBo.", params={"format": "flowed", "delsp": "yes"})
    assert spelled("a.eml", bytes(message)) == "# Café\n\n> Why?\n\nThe van is sold to Bo."


@pytest.mark.parametrize(
    ("name", "pack"), [("a.mbox", bytes), ("Inbox", bytes), ("a.mbox.gz", gzip.compress)]
)
def test_a_mailbox_has_a_document_for_each_message(tmp_path, name, pack):
    messages = [mail("One.\n>From here on.\nFrom May on.", "A"), mail("", ""), mail("Three.", "C")]
    start = b"From ana@example.org Tue Mar  3 09:00:00 2026\n"
    (path := tmp_path / name).write_bytes(pack(b"\n".join(start + bytes(one) for one in messages)))
    found = list(read(path))
    assert [*map(str, found)] == ["# A\n\nOne.\nFrom here on.\nFrom May on.", "", "# C\n\nThree."]
    assert [one.name for one in found[:2]] == [f"{path}:1", f"{path}:12"]


def test_a_file_without_headers_is_no_mail(spelled):
    with pytest.raises(UserError, match=r"a\.eml: this is no e-mail"):
        spelled("a.eml", "The van is sold.")


@pytest.mark.parametrize("end", [b"\r\n", b"\r", b" \t\n"])
@pytest.mark.parametrize(
    ("name", "start"), [("a.eml", b""), ("a.mbox", b"From a Tue Mar  3 09:00:00 2026\n")]
)
def test_line_ends_and_padding_change_nothing(spelled, name, start, end):
    message = start + bytes(mail(NEWS, cte="quoted-printable"))
    assert spelled(
        name, message.replace(b"=\n", b"=" + end) if b" " in end else message.replace(b"\n", end)
    ).endswith(NEWS)
