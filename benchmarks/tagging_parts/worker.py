"""One system in a process of its own: `python -m tagging_parts.worker JOB.json RESULT.json`."""

import importlib
import json
import resource
import sys
import time
from pathlib import Path
from typing import Any

from tagging_parts.common import System, now

WARM_UP_DOCUMENTS = 3
LONG_PASS_SECONDS = 15  # a longer pass has little noise, and is not repeated


def time_of_first_entity(system: System, texts: list[str]) -> float | None:
    for text in texts:
        found = system.tag(system.ready([text]))
        if found is None:
            break
        if found[0]:
            return time.time()
    return None


def measure(system: System, job: dict[str, Any]) -> dict[str, Any]:
    """The inputs take turns in each pass, so that a slow spell of the machine falls on all."""
    texts = next(iter(job["inputs"].values()))
    first_entity = time_of_first_entity(system, texts)
    system.tag(system.ready(texts[:WARM_UP_DOCUMENTS]))
    inputs = {name: system.ready(texts) for name, texts in job["inputs"].items()}
    seconds: dict[str, list[float]] = {name: [] for name in inputs}
    entities = {}
    for _ in range(job["passes"]):
        for name, ready in inputs.items():
            if not seconds[name] or seconds[name][0] < LONG_PASS_SECONDS:
                started = now(job["clock"])
                entities[name] = system.tag(ready)
                seconds[name].append(now(job["clock"]) - started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "seconds": seconds,
        "entities": entities,
        "first_entity_time": first_entity,
        "peak_megabytes": peak / 2 ** (20 if sys.platform == "darwin" else 10),
    }


def in_turns(jobs: dict[str, Any], parts: list[list[str]], clock: str) -> dict[str, float]:
    """Each system's seconds for all the parts. All tag one part before any tags the next."""
    systems = {name: call(job) for name, job in jobs.items()}
    for system in systems.values():
        system.tag(system.ready(parts[0][:WARM_UP_DOCUMENTS]))
    seconds = dict.fromkeys(systems, 0.0)
    for number, part in enumerate(parts):
        for name in list(systems)[:: -1 if number % 2 else 1]:
            ready = systems[name].ready(part)
            started = now(clock)
            systems[name].tag(ready)
            seconds[name] += now(clock) - started
    return seconds


def call(job: dict[str, Any]) -> Any:
    module, _, name = job["entry"].partition(":")
    return getattr(importlib.import_module(f"tagging_parts.{module}"), name)(**job["arguments"])


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    result = call(job)
    if "inputs" in job:
        result = measure(result, job)
    Path(sys.argv[2]).write_text(json.dumps(result), encoding="utf-8")


if __name__ == "__main__":
    main()
