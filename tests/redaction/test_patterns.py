"""The built-in patterns. What is between « and » must be hidden, and nothing else."""

import re

import pytest

from span_ner import Document, Redactor, redact

HIDDEN = {
    "EMAIL": [
        "Write to «m.kowalczyk@example.org».",
        "<«o'neil+news@mail.example.co.uk»>, '«josé@españa.example»'",
        "«ann [at] example [dot] org», «ann(at)example.de» or «root@localhost»",
        "邮箱是«li@example.cn»。",
    ],
    "URL": [
        "See «https://example.org/a?b=c&d=1#e». Or («www.example.de»), see.«ftp://x.y/z»",
        "At «example.com/in/ann-lee», «my-shop.co.uk» and «EXAMPLE.ORG».",
    ],
    "IP": ["From «192.168.0.1»:8080, |«10.0.0.255»| and «2001:db8::8a2e:370:7334». «fe80::1»"],
    "PHONE": [
        "«+44 20 7946 0001», «+1 (555) 010-4477 ext. 12», «(579)888-3058», «345-899-3560x4587»",
        "«+33 1 23 45 67 89»; «01.84.17.61.18»; «030/1234567»; «+46 (0)8 928 571 38»",
        "«915 20 22 00», «633 349 565», «915.202.200», «8 (495) 123-45-67», «(11) 91234-5678»",
        "«467 3395», «555-0100», («020 7946 0001»), «+91 98765 43210», «0412\u00a0345\u00a0678»",
        "電話は«０３－１２３４－５６７８»です。«٠٥٠ ١٢٣ ٤٥٦٧»",
        "Tel. «12 34 56», phone: «555.0100», on 2020-04-16 «07700 900123» called",
    ],
    "CARD": [
        "«4111 1111 1111 1111», «4111-1111-1111-1111», «378282246310005», «3782 822463 10005».",
        "Mistyped «4111 1111 1111 1112», wrapped «4111 1111 1111\n1111».",
    ],
    "IBAN": [
        "«GB82 WEST 1234 5698 7654 32» or «de89370400440532013000» and «NL91 ABNA 0417 1643 00».",
        "«FR14 2004 1010 0505 0001 3M02 606» then; mistyped «GB83 WEST 1234 5698 7654 32».",
    ],
    "SSN": ["«460-89-9847», «460 89 9847» and SSN: «460899847»."],
    "ID": [
        "Passport «X1234567», DNI «12345678Z», «QQ 12 34 56 C», «RSSMRA85T10A562S», «ABCDE1234F».",
        "«123e4567-e89b-12d3-a456-426614174000», «00:1A:2B:3C:4D:5E», «2569870»",
        "号码«110101199003078515»",
        "Account no. «48213», DNI «12.345.678», «1 84 12 76 451 089 46».",
    ],
}
ORDINARY = [
    "On 2000-04-16 11:34:35, 2/8/1935, 17.06.2016, 4/3/21, 2020-04-16T11:34:35Z and 10:30-11:45.",
    "In 1996-1997, 1995/96, 2001/2002, on March 3 1987, and in 1990 1991 1992 1993.",
    "It cost $1234567, 1,234,567.89, 1.234.567,89, 1 234 567 €, 12,34,567 or 2500000 dollars.",
    "Pi is 3.14159265, and 0.000012345; 150.000-400.000, 1000-2000 mg, 4.500.000 and 1200000UI.",
    "It ended 6-4 6-3 7-6 6-2, 3 2 1 0 5 3 7, or 12.5 13.25 14.75, at 1920x1080.",
    "COVID-19, T3N0M0, H1N1, version 1.2.3, notes.txt, main.py, e.g. 5 mg.ml, 10.So std::cout.",
    "Two @ 5.00 each, at 12:30:45, for the patient 1987-1990.",
]


def hidden(text, *labels):
    return Redactor(labels or None).hidden(Document(text))


@pytest.mark.parametrize(
    ("label", "marked"), [(label, text) for label, texts in HIDDEN.items() for text in texts]
)
def test_each_kind_is_hidden_whole_in_any_spelling(label, marked):
    text, expected = re.sub("[«»]", "", marked), re.sub("«.*?»", f"[{label}]", marked, flags=re.S)
    assert redact(Document(text), label).text == expected
    assert re.sub(r"\[[A-Z]+]", f"[{label}]", redact(Document(text)).text) == expected


@pytest.mark.parametrize("text", ORDINARY)
def test_dates_amounts_and_scores_stay(text):
    assert redact(Document(text)).text == text


def test_a_number_gets_the_label_that_fits_best():
    text = "4111 1111 1111 1111, +44 20 7946 0001, 460-89-9847, GB82WEST12345698765432, 2569870"
    assert redact(Document(text)).text == "[CARD], [PHONE], [SSN], [IBAN], [ID]"
    assert redact(Document(text), "SSN").text == text.replace("460-89-9847", "[SSN]")


@pytest.mark.parametrize(
    "text",
    ["4111 1111 1111 1111 12/25 123", "0490 75 40 81 0494 92 82 32", "123.456.789-09", "9" * 500],
)
def test_no_digit_of_a_longer_run_is_left(text):
    assert not re.search(r"\d", redact(Document(text)).text)
