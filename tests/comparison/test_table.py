import csv
import io

import pytest

from span_ner.comparison.table import RowScores, csv_table, latex_table, markdown_table


def scores(f1, speed=1000):
    return {
        "test": {"precision": 1.0, "recall": 0.5, "f1": f1},
        "training_words_per_second": speed,
        "tagging_words_per_second": None,
    }


RESULTS = [
    RowScores("three", [scores(0.8), scores(0.9), scores(0.85, speed=4000)]),
    RowScores("one", [scores(0.7)], failed=2),
    RowScores("none", [], failed=3),
]


def test_markdown_gives_means_and_sample_deviations():
    lines = markdown_table(RESULTS).splitlines()
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    assert header[2:8] == ["Dev P", "Dev R", "Dev F1", "Test P", "Test R", "Test F1"]
    assert rows == [
        ["three", "3", *"---", "100.00 ± 0.00", "50.00 ± 0.00", "85.00 ± 5.00", "2,000", "-"],
        ["one", "1 (2 failed)", *"---", "100.00", "50.00", "70.00", "1,000", "-"],
        ["none", "0 (3 failed)", *"--------"],
    ]


def test_csv_holds_a_number_a_cell():
    keys = ["seeds", "failed", "dev_f1", "test_f1", "test_f1_std", "training_words_per_second"]
    assert [[row[k] for k in keys] for row in csv.DictReader(io.StringIO(csv_table(RESULTS)))] == [
        ["3", "0", "", "85.00", "5.00", "2000"],
        ["1", "2", "", "70.00", "", "1000"],
        ["0", "3", "", "", "", ""],
    ]


def test_latex_is_a_tabular_in_ascii():
    table = latex_table(RESULTS)
    assert table.startswith("\\begin{tabular}{lrrrrrrrrr}\n") and table.endswith("\\end{tabular}\n")
    assert [line.count("&") for line in table.splitlines() if line.endswith(r"\\")] == [9] * 4
    assert table.isascii() and r"85.00 $\pm$ 5.00" in table


@pytest.mark.parametrize(
    ("table", "name", "written"),
    [
        (markdown_table, "a|b\n<i>*c* _d_ no_bert", r"a\|b \<i\>\*c\* \_d\_ no_bert"),
        (latex_table, r"[5%]_a&\b", r"{[}5\%]\_a\&\textbackslash{}b"),
        (csv_table, "=1+1", "\n'=1+1,"),
        (csv_table, 'a,"b"', '\n"a,""b""",'),
    ],
)
def test_a_name_stays_text(table, name, written):
    assert written in table([RowScores(name, [])])
