import os

import torch
from joblib.externals.loky.backend import context

from span_ner.common.devices import thread_count
from span_ner.modules.devices import torch_device


def test_a_container_gets_the_threads_of_its_quota_and_not_of_its_host(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr(context, "_cpu_count_cgroup", lambda _: 2)
    assert thread_count() == 2

    threads = [64]
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads[-1])
    monkeypatch.setattr(torch, "set_num_threads", threads.append)
    assert torch_device("cpu") == "cpu" and threads == [64, 2]

    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    assert thread_count() == 8
