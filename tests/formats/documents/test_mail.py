import gzip
from email.message import EmailMessage

import pytest

from span_ner.errors import UserError

BODY = "Dear Zoë,\nsee you in Tromsø."
HEAD = "From: José Díaz <jd@a.example>\nSubject: Café\n\n"


def mail(body=BODY, **content):
    message = EmailMessage()
    message["Subject"], message["From"] = "Café", "José Díaz <jd@a.example>"
    message["Date"] = "Mon, 04 Mar 2024 09:00:00 +0000"
    message.set_content(body, **content)
    return message


@pytest.fixture
def text_of(save, read):
    def text_of(content, name="a.eml"):
        [document] = read(save(bytes(content), name), texts_only=True)
        return document.text

    return text_of


@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1"])
@pytest.mark.parametrize("cte", ["8bit", "base64", "quoted-printable"])
@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_headers_and_body_are_decoded(charset, cte, end, text_of):
    assert text_of(bytes(mail(charset=charset, cte=cte)).replace(b"\n", end)) == HEAD + BODY


@pytest.mark.parametrize(
    ("header", "shown"),
    [
        (b"a@b.example (Ann Lee)", "a@b.example (Ann Lee)"),
        (b"Lee, Ann <a@b.example>;\n\tBo Day", "Lee, Ann <a@b.example>; Bo Day"),
        (b"=?utf-8?q?Zo=C3=AB?=\n =?utf-8?q?_Lee?= <a@b.example>", "Zoë Lee <a@b.example>"),
        (b'"=?utf-8?q?Zo=C3=AB?=" <a@b.example>', '"Zoë" <a@b.example>'),
        ("Zoë Lee".encode(), "Zoë Lee"),
        ("Zoë Lee".encode("latin-1"), "Zoë Lee"),
    ],
)
def test_a_header_loses_no_name(header, shown, text_of):
    content = b"Content-Type: text/plain; charset=iso-8859-1\nCC: " + header + b"\nto: Cy\n\nHello"
    assert text_of(content) == f"To: Cy\nCc: {shown}\n\nHello"


@pytest.mark.parametrize("charset", [b"", b"; charset=us-ascii", b"; charset=unknown-8bit"])
def test_a_body_whose_charset_is_missing_or_wrong(charset, text_of):
    body = "Вчера президент посетил завод в Казани."
    assert text_of(b"Content-Type: text/plain" + charset + b"\n\n" + body.encode("cp1251")) == body


@pytest.mark.parametrize(("plain", "body"), [(BODY, BODY), (" ", "Dear Zoë\n\nBo")])
def test_one_of_two_bodies_is_read(plain, body, text_of, notes):
    message = mail(plain)
    message.add_alternative('<meta charset="koi8-r"><p>Dear <b>Zoë</b><p>Bo', subtype="html")
    assert text_of(message) == HEAD + body
    assert not notes.lines()


def test_attachments_are_counted_and_the_text_after_them_is_read(text_of, notes):
    message = mail()
    message.add_attachment(b"%PDF-", maintype="application", subtype="pdf", filename="Blå.pdf")
    message.add_attachment("Ann Lee", filename="names.txt")
    message.add_attachment(mail("Forwarded"))
    message.add_attachment("Yours, José", disposition="inline")
    assert text_of(message) == f"{HEAD}{BODY}\n\nYours, José"
    assert notes.lines()[0].startswith(
        "Skipped attachments, which are not read: 3 (first: 'Blå.pdf'"
    )


def test_a_mail_folder_needs_no_suffixes_and_a_text_file_stays_text(text_of):
    content = bytes(mail(cte="base64"))
    assert text_of(content, "1709542800.M1.host,S=12") == HEAD + BODY
    assert text_of(content, "a.txt") == content.decode()


def nested(depth):
    parts = (
        b"Content-Type: multipart/mixed; boundary=b%d\n\n--b%d\n" % (n, n) for n in range(depth)
    )
    return b"".join(parts) + b"\nAnn"


@pytest.mark.parametrize("depth", [101, 3000])
def test_parts_nested_past_the_limit(depth, text_of):
    assert text_of(nested(100)) == "Ann"
    with pytest.raises(UserError, match="a.eml: its parts are nested more than 100 deep"):
        text_of(nested(depth))


@pytest.mark.parametrize("name", ["a.mbox", "Inbox", "a.mbox.gz"])
def test_a_mailbox_has_a_document_for_each_message(name, save, read):
    messages = [bytes(mail()), nested(101), b"Subject: Two\n\n>From Ann\n\nFrom Bo to Cy\n"]
    content = b"".join(b"From a@b.example Mon Mar  4 09:00:00 2024\n%s\n" % m for m in messages)
    path = save(gzip.compress(content) if name.endswith(".gz") else content, name)
    assert [(each.id, each.text) for each in read(path, texts_only=True, skip_bad=True)] == [
        (f"{path}:1", HEAD + BODY),
        (f"{path}:3", "Subject: Two\n\nFrom Ann\n\nFrom Bo to Cy"),
    ]


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_mailbox_with_other_line_ends(end, save, read):
    content = "From - Mon Mar  4 09:00:00 2024\nSubject: One\n\nAnn\n\n".replace("\n", end)
    documents = read(save(content * 2, "a.mbox"), texts_only=True)
    assert [document.text for document in documents] == ["Subject: One\n\nAnn"] * 2


def test_a_mailbox_that_is_none(save, read):
    with pytest.raises(UserError, match="--from eml"):
        read(save(bytes(mail()), "a.mbox"), "mbox")
