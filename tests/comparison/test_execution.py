import pytest

from span_ner.comparison.execution import run_module


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("raise SystemExit('error: No data.\\nGet some.')", "No data.\nGet some."),
        ("raise MemoryError", "MemoryError"),
        ("raise RuntimeError('out of memory')", "RuntimeError: out of memory"),
        (
            "import os; os.kill(os.getpid(), 9)",
            "It was killed by signal 9, as when memory runs out",
        ),
        ("raise SystemExit(3)", "It ended with status 3. started"),
    ],
)
def test_a_failure_has_its_cause_and_its_log(tmp_path, monkeypatch, ending, cause):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (tmp_path / "job.py").write_text(f"print('started', flush=True)\n{ending}\n")
    (tmp_path / "job.log").write_text("earlier\n")
    failure = run_module("job", [], tmp_path / "job.log")
    assert failure.cause.startswith(cause)
    assert failure.log.read_text().startswith("earlier\nstarted\n")


def test_a_file_in_the_working_folder_does_not_stand_in_for_a_library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "calendar.py").write_text("raise SystemExit('error: executed')")
    assert run_module("calendar", ["2000"], tmp_path / "job.log") is None
