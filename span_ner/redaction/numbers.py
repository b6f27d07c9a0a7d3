"""Patterns for numbers that identify: cards, IBANs, phones, and any other long one.

Every country has its own numbers and groups them in its own way, and people mistype them. So a long
run of digits is hidden unless it reads as a date, a time or an amount. Check digits and numbering
plans choose the label. A number that may be of several kinds gets a span for each.
"""

import re
from collections.abc import Iterator

import phonenumbers
from stdnum import iban, luhn

from span_ner.redaction.spans import Span

LEAST_DIGITS = 7
LEAST_CUED_DIGITS = 5  # after a word such as "account"
_PHONE_DIGITS = 17  # at most, with an exit code
_CARD_DIGITS = range(12, 20)
_LEAST_MEAN_GROUP = 1.8  # digits. Scores and tables have shorter groups than phones do
_CUE_CHARACTERS = 32

# Each character to one character, so that offsets hold.
_PLAIN = str.maketrans(
    {chr(0xFF01 + n): chr(0x21 + n) for n in range(94)}
    | dict.fromkeys("\u00a0\u2007\u2009\u202f\u3000\u200b", " ")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212\u00ad", "-")
)
_LATIN = "A-Za-z"
_DAY, _MONTH, _YEAR = r"(?:[0-2]?\d|3[01])", r"(?:0?\d|1[0-2])", r"(?:1[5-9]|20)\d\d"
_TIME = r"[0-2]?\d:[0-5]\d(?::[0-6]\d(?:[.,]\d{1,9})?)?(?:Z| ?[+-][01]\d:?[03]0)?"
_DATE = (
    rf"(?:{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}|{_DAY}[-/.]{_DAY}[-/.]{_YEAR}"
    rf"|{_DAY}/{_DAY}/\d\d|{_MONTH}/{_YEAR})"
)
_DATE_OR_TIME = re.compile(
    rf"(?=\d)(?<!\d)(?<!\d[-/.:])(?:{_DATE}(?:-{_DATE}|T{_TIME})?|{_TIME}(?:-{_TIME})?)"
    r"(?![-/.:]?\d)"
)
_DECIMAL = r"(?:0|[1-9]\d*+)(?:\.\d++|,\d{1,2})"
_THOUSANDS = (
    r"[1-9]\d{0,2}(?:(?:[,']\d{3})++(?:\.\d++)?|(?:,\d\d)++,\d{3}"
    r"|(?:\.\d{3})++,\d++|(?:\.\d{3}){1,2}+(?<!\d{3}\.\d{3}\.\d{3}))"
)
_AMOUNT = rf"(?:{_THOUSANDS}|{_DECIMAL})"
_QUANTITY = re.compile(
    rf"(?=\d)(?<![\d{_LATIN}])(?<!\d[-/.,])"
    rf"(?:{_AMOUNT}(?:[-/](?:{_AMOUNT}|\d{{2,3}}+))?|\d{{1,3}}[-/]{_AMOUNT}"
    r"|\d{1,3}[- ]\d\d?/\d\d?)"
    rf"(?![-/.,]?\d|-[{_LATIN}]\b)"
)
_RUN = re.compile(
    r"(?=[\d+(])(?P<number>(?:\(?\+ ?)?\(?\d++(?:(?: ?[-./] ?|  ?| ?\( ?|[ -]?\)[-. ]? ?)\d++)*+)"
    r"(?: ?(?i:x|ext\.?|extension|#) ?\d{1,6}\b)?"
)
_DIGITS = re.compile(r"\d+")
_MAY_HAVE_NUMBER = re.compile(r"\d(?:\D{0,7}\d){3}")
_YEARS = re.compile(rf"\(?{_YEAR}(?:[-/]\d\d)?(?:[-/ ()]++{_YEAR}(?:[-/]\d\d)?)*+|\d\d? {_YEAR}")
_ROUND_RANGE = re.compile(r"([1-9]\d*00) ?[-/] ?([1-9]\d*00)")
_CURRENCY = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|RUB|BRL|MXN|Rs|kr"
_MONEY_BEFORE = re.compile(rf"(?:[$€£¥₹₽₩]|\b(?:{_CURRENCY})\.?) ?$")
_UNITS = (
    "euros?|dollars?|dlrs|pounds|yen|zł|руб|tonnes|tons|shares|barrels|people|inhabitants"
    "|habitantes|copies|copias|bytes|[kmµ]?g|[kmc]m|ml|UI|IU"
)
_UNIT_AFTER = re.compile(rf"(?:[,.]\d\d?)? ?(?:[$€£¥₹₽₩%円元원]|(?:{_CURRENCY}|(?i:{_UNITS}))\b)")
_AFTER_CUE = r"(?:\W{1,3}(?:number|num|no|nr|is|was|es|ist|est|n[º°]))*\W{0,4}$"
_PHONE_CUE = re.compile(
    r"(?i)(?:\b(?:t[eé]l|tlf|tfno|t[eé]l[eé](?:phone|fono?|foon|fone)|phone|mobile?|m[oó]vil|cell"
    rf"|fax|handy|whatsapp|тел)|电话|電話|전화){_AFTER_CUE}"
)
_ID_CUE = re.compile(
    r"(?i)\b(?:id|ssn|mrn|nhs|nhc|nass|dni|nie|nif|cpf|bsn|pesel|passport|pasaporte|account|acct"
    r"|konto(?:nummer)?|cuenta|compte|card|policy|member(?:ship)?|licen[cs]e|patient|customer"
    rf"|record|employee|badge|serial|security|insurance|sort code|pin){_AFTER_CUE}"
)
_SSN = re.compile(r"(?<![\d-])\d{3}([- .])\d\d\1\d{4}(?!-?\d)")
_SSN_CUE = re.compile(rf"(?i)\b(?:ssn|social security){_AFTER_CUE}")
_FOUR_FOURS = re.compile(r"(?<!\d)(?<!\d[ -])\d{4}(?:(?:[ -]|\s{1,2})\d{4}){3}(?![ -]?\d{4})(?!\d)")
_IBAN = re.compile(rf"(?<![\d{_LATIN}])[{_LATIN}]{{2}} ?\d\d(?=((?:[\s-]?[\d{_LATIN}]){{11,30}}))")
_IBAN_SHAPE = re.compile(r"[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?\d{1,3})?\b")
_IBAN_GROUP = re.compile(rf"[\d{_LATIN}]++")
_CODE = re.compile(rf"(?<![\d{_LATIN}])(?=[\d{_LATIN}-]{{6}})[\d{_LATIN}]++(?:-[\d{_LATIN}]++)*+")
_WORD_PART = re.compile(r"[A-Z]?[a-z]{3,}")
_BRITISH_INSURANCE = re.compile(r"\b[A-Z]{2} \d\d \d\d \d\d [A-D]\b")
_CHECK_LETTER = re.compile(r"-?[A-Z]\b")


def find_numbers(text: str) -> Iterator[Span]:
    if not _MAY_HAVE_NUMBER.search(text):
        return
    text = text if text.isascii() else text.translate(_PLAIN)
    yield from _ibans(text)
    text = _DATE_OR_TIME.sub(_blanked, text)
    yield from (Span(*match.span(), "SSN") for match in _SSN.finditer(text))
    yield from (Span(*match.span(), "ID") for match in _BRITISH_INSURANCE.finditer(text))
    for match in _FOUR_FOURS.finditer(text):  # whatever its check digit, and across lines
        if not _YEARS.fullmatch(" ".join(match[0].split())):
            yield Span(*match.span(), "CARD", 0.9)
    yield from _codes(text)
    for match in _RUN.finditer(text):
        if len(match[0]) >= LEAST_CUED_DIGITS:
            yield from _proven(text, match)
    text = _QUANTITY.sub(_blanked, text)
    for match in _RUN.finditer(text):
        if len(match[0]) >= LEAST_DIGITS and _may_identify(text, match):
            yield from _labelled(text, match, 0.5)


def _blanked(match: re.Match[str]) -> str:
    return "\0" * len(match[0])


def _before(text: str, start: int) -> str:
    return text[max(start - _CUE_CHARACTERS, 0) : start]


def _proven(text: str, run: re.Match[str]) -> Iterator[Span]:
    """What a check digit, a country code or the word before it shows to be no amount."""
    groups = list(_DIGITS.finditer(text, *run.span("number")))
    digits = sum(len(group[0]) for group in groups)
    if digits < LEAST_CUED_DIGITS:
        return
    yield from _cards(text, groups)
    if "+" in run[0][:2] and digits <= _PHONE_DIGITS and _is_possible_phone(run["number"]):
        yield Span(*_edges(run), "PHONE")
    before = _before(text, run.start())
    if _UNIT_AFTER.match(text, run.end()) or _MONEY_BEFORE.search(before):
        return
    if _PHONE_CUE.search(before):
        yield Span(*_edges(run), "PHONE", 0.8)
    elif digits == 9 and _SSN_CUE.search(before):
        yield Span(*_edges(run), "SSN")
    elif _ID_CUE.search(before) and not _YEARS.fullmatch(run[0]):
        yield Span(*_edges(run), "ID", 0.8)


def _cards(text: str, groups: list[re.Match[str]]) -> Iterator[Span]:
    """Also where other digits stand beside one, such as its expiry date."""
    for first, opening in enumerate(groups):
        digits = ""
        for group in groups[first : first + 5]:
            is_decimal = text[group.start() - 1 : group.start()] == "." and len(group[0]) != 4
            if len(group[0]) < (3 if digits else 4) or is_decimal:
                break
            digits += group[0][: _CARD_DIGITS.stop]
            is_card = len(digits) in _CARD_DIGITS and luhn.is_valid(_ascii(digits))
            if is_card and not _YEARS.fullmatch(text, opening.start(), group.end()):
                yield Span(opening.start(), group.end(), "CARD")


def _may_identify(text: str, run: re.Match[str]) -> bool:
    number = run["number"]
    groups = _DIGITS.findall(number)
    digits = sum(map(len, groups))
    if digits < LEAST_DIGITS or _YEARS.fullmatch(number):
        return False
    if digits < _LEAST_MEAN_GROUP * len(groups) and max(map(len, groups)) < LEAST_DIGITS:
        return False
    if number[0] in "+0" or digits > 12:
        return True
    if digits <= 9 and (ends := _ROUND_RANGE.fullmatch(number)) and int(ends[1]) < int(ends[2]):
        return False
    return not (
        _UNIT_AFTER.match(text, run.end()) or _MONEY_BEFORE.search(_before(text, run.start()))
    )


def _labelled(text: str, run: re.Match[str], weight: float) -> Iterator[Span]:
    start, end = _edges(run)
    number = run["number"]
    letter = _CHECK_LETTER.match(text, end)
    yield Span(start, letter.end() if letter else end, "ID", weight)
    is_grouped = not number.isdecimal()
    if is_grouped or len(number) <= _PHONE_DIGITS:  # a long run of groups may be several phones
        is_likely = (is_grouped or number[0] == "0") and sum(map(str.isdecimal, number)) <= 13
        yield Span(start, end, "PHONE", weight + (0.01 if is_likely else -0.01))


def _edges(run: re.Match[str]) -> tuple[int, int]:
    """Without an opening bracket that the number does not close."""
    return run.start() + (run[0][0] == "(" and ")" not in run[0]), run.end()


def _ibans(text: str) -> Iterator[Span]:
    for match in _IBAN.finditer(text):
        if sum(map(str.isdecimal, match[1])) < LEAST_CUED_DIGITS:
            continue
        ends = [group.end() for group in _IBAN_GROUP.finditer(text, *match.span(1))]
        for end in reversed(ends):
            if iban.is_valid("".join(text[match.start() : end].split()), check_country=False):
                yield Span(match.start(), end, "IBAN")
                break
        else:  # mistyped
            if shape := _IBAN_SHAPE.match(text, match.start()):
                yield Span(*shape.span(), "IBAN", 0.7)


def _codes(text: str) -> Iterator[Span]:
    """Letters with digits, as in passports, tax codes and UUIDs."""
    for field in re.finditer(r"(?<!\S)[^\s\d]*+\d\S*", text):
        for match in _CODE.finditer(text, *field.span()):
            code = match[0]
            digits, letters = sum(map(str.isdecimal, code)), sum(map(str.isalpha, code))
            if not letters or digits < 4 or any(map(_WORD_PART.fullmatch, code.split("-"))):
                continue
            if _UNIT_AFTER.match(code.lstrip("0123456789-")) or re.fullmatch(
                r"\d{1,4}(?:[xX]\d{1,4})+", code
            ):
                continue
            is_long = digits >= 6 or (len(code) >= 10 and code.isupper() and "-" not in code)
            if is_long or _ID_CUE.search(_before(text, match.start())):
                yield Span(*match.span(), "ID", 0.6)


def _is_possible_phone(number: str) -> bool:
    try:
        return phonenumbers.is_possible_number(phonenumbers.parse(number))
    except phonenumbers.NumberParseException:
        return False


def _ascii(digits: str) -> str:
    return digits if digits.isascii() else "".join(str(int(digit)) for digit in digits)
