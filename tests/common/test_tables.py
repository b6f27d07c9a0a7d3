import csv
import io

import pytest

from span_ner.common.tables import csv_table, latex_table, markdown_table, plain_table


def test_a_plain_table_lines_up_wide_characters_and_keeps_blank_rows():
    assert plain_table([["label", "count"], ["人名", 1234], [], ["a\x1b", "007"]]).split("\n") == [
        "label  count",
        "人名   1,234",
        "",
        "a\\x1b    007",
    ]


def test_markdown_sets_the_first_columns_left():
    _, rule, row = markdown_table([["a", "b", "c"], ["1.10", "x", 2]], left=2).split("\n")
    assert [cell.startswith(":") for cell in rule.split("|")[1:-1]] == [True, True, False]
    assert row.split() == ["|", "1.10", "|", "x", "|", "2", "|"]


@pytest.mark.parametrize("table", [plain_table, markdown_table, latex_table, csv_table])
def test_a_header_alone_is_a_table(table):
    assert "label" in table([["label", "count"]])


@pytest.mark.parametrize(
    ("table", "text", "written"),
    [
        (plain_table, "\x01", r"\x01"),
        (markdown_table, "<b>|\n[a](b)", r"\<b\>\| \[a\](b)"),
        (latex_table, r"\input{a}%", r"\textbackslash{}input\{a\}\%"),
    ],
)
def test_text_stays_text_in_the_header_and_the_cells(table, text, written):
    assert table([[text], [text]]).count(written) == 2


def test_csv_guards_strings_and_leaves_numbers():
    table = csv_table([["=a", " @b", "-c", -1.5, None, 1234]])
    assert next(csv.reader(io.StringIO(table))) == ["'=a", "' @b", "'-c", "-1.5", "", "1234"]


def test_markdown_can_go_without_padding():
    table = markdown_table([["a", "b"], ["a long cell", "x"], ["c", "y"]], padded=False)
    assert table.endswith("\n| a long cell | x |\n| c | y |")
