"""Run as a script by test_faults.py. It imports AllenNLP once, and forks a process for each run."""

import json
import os
import random
import resource
import signal
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path

import span_ner
from span_ner.commands.main import main


def start(work, log):
    child = os.fork()
    if child == 0:
        status = 99
        try:
            output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
            os.dup2(output, 1)
            os.dup2(output, 2)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            status = work()
        except BaseException:
            sys.__excepthook__(*sys.exc_info())
        finally:
            os._exit(status)
    return child


def finish(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def wait_for(path):
    deadline = time.monotonic() + 300
    while not path.exists():
        assert time.monotonic() < deadline, f"{path} never appeared"
        time.sleep(0.002)


def run_faults(root, arguments):
    def train(name, *flags, before=lambda: None):
        def work():
            before()
            return main([*arguments, "-s", str(root / name), *flags])

        return start(work, root / f"{name}.log")

    def recover(name, *flags):
        status = finish(train(name, "--recover", *flags))
        loads = start(
            lambda: int(not span_ner.load(root / name / "model.tar.gz").labels), root / "load.log"
        )
        if status or finish(loads):
            return (root / f"{name}.log").read_text()
        return json.loads((root / name / "metrics.json").read_text())["epoch"] + 1

    began = time.monotonic()
    finish(train("timed"))
    seconds = time.monotonic() - began
    results = {"killed": []}
    rng = random.Random(0)
    while len(results["killed"]) < 20:
        name = f"killed{rng.getrandbits(32)}"
        child = train(name)
        time.sleep(rng.random() * seconds)
        os.kill(child, signal.SIGKILL)
        if finish(child) == -signal.SIGKILL:
            results["killed"].append(recover(name))
        else:  # it had finished
            seconds *= 0.8

    longer = "--set=min_epoch_steps=20"
    child = train("interrupted", longer)
    wait_for(root / "interrupted/metrics_epoch_1.json")
    os.kill(child, signal.SIGINT)
    results["interrupted"] = [finish(child), (root / "interrupted.log").read_text()]
    results["interrupted"].append(recover("interrupted", longer))

    # No file may grow past the first checkpoint's weights, so its optimiser state fails to save.
    size = (root / "timed/best.th").stat().st_size + 4096
    limit = resource.RLIMIT_FSIZE, (size, size)
    status = finish(train("full", before=lambda: resource.setrlimit(*limit)))
    results["full"] = [status, (root / "full.log").read_text(), recover("full")]
    return results


if __name__ == "__main__":
    # One run here does the imports, so that the kills fall on training itself.
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    with redirect_stdout(sys.stderr):
        main([*sys.argv[2:], "-s", f"{sys.argv[1]}/first"])
    print(json.dumps(run_faults(Path(sys.argv[1]), sys.argv[2:])))
