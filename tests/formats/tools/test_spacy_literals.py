import pytest

from tests.formats.tools.test_chat import READ
from tests.paths import ROOT

CASE = ROOT / "fixtures" / "cases" / "formats" / "spacy-literal.txt"
OSLO = "('To Oslo', {'entities': [(3, 7, 'LOC')]})"


def test_training_data(convert):
    assert convert(CASE) == READ


@pytest.mark.parametrize(
    "content", [f"[{OSLO}]", f"A = [\r  {OSLO}\r]", f"{OSLO},\n", "[('To Oslo', [[3, 7, 'LOC']])]"]
)
def test_other_layouts(content, save, convert):
    assert convert(save(content, "a.py")) == [("To Oslo", [("Oslo", "LOC")])]


def test_nothing_is_run(save, tmp_path, convert):
    call = f"open({str(tmp_path / 'made')!r}, 'w')"
    assert len(convert(save(f"import spacy\n{call}\nDATA = [{OSLO}]\n"))) == 1
    assert "line 2: the example is not a literal" in convert(save(f"[{OSLO},\n({call}, [])]"))
    assert not (tmp_path / "made").exists()


def test_training_and_test_data_are_not_merged(save, convert):
    path = save(f"TRAIN = [{OSLO}, {OSLO}]\nTEST = [{OSLO}]\n")
    assert "--spans-field" in convert(path)
    assert len(convert(path, "--spans-field", "TEST")) == 1


def test_a_file_that_is_cut_short(save, convert):
    assert "not valid Python" in convert(save(CASE.read_text()[:-10]))
