import pytest

from upstream.patching import CHANGE_NOTICE, Add, BuildError, Edit, LeaveOut, Replace


@pytest.fixture
def module(tmp_path):
    path = tmp_path / "module.py"
    path.write_text("a = 1\nb = 2\nc = 2\n")
    return path


def test_steps_edit_the_file_and_mark_it_once(module):
    Edit(
        "A reason.",
        Replace("module.py", "2", "3", count=2),
        Replace("module.py", "a =", "z = 0\n", until="c ="),
    ).apply(module.parent)
    assert module.read_text() == "z = 0\nc = 3\n" + CHANGE_NOTICE


@pytest.mark.parametrize(
    "step",
    [
        Replace("module.py", "absent", ""),
        Replace("module.py", "2", ""),
        Replace("module.py", "b =", "", until="a ="),
        Replace("absent.py", "a", ""),
        LeaveOut("absent.py"),
        Add("module.py"),
        Add("absent/saving.py"),
    ],
)
def test_step_that_does_not_fit_fails_with_its_reason(module, step):
    with pytest.raises(BuildError, match="A reason."):
        Edit("A reason.", step).apply(module.parent)
    assert module.read_text() == "a = 1\nb = 2\nc = 2\n"
