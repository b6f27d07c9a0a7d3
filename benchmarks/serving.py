"""Many clients against `allennlp serve` on loopback, beside `allennlp tag` on the same texts.

    python benchmarks/serving.py MODEL TEXTS

Each request is one document, and each answer is checked against the record that `tag` wrote.
Neither speed counts loading the model, and both are taken after a first pass over the texts.
"""

import argparse
import asyncio
import json
import math
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest import mock

import span_ner
from span_ner.commands.main import main as allennlp
from span_ner.formats import read_documents
from span_ner.processing.segmentation import segment

SCORE_TOLERANCE = 0.002  # floating point depends on the batch


@dataclass
class Results:
    answers: list[tuple[int, int, int, bytes]] = field(default_factory=list)
    latencies: list[float] = field(default_factory=list)
    broken_connections: int = 0


def measure_tag(model: str, texts: list[str], seconds: float) -> tuple[list[Any], float]:
    """The command's records, and its seconds for one pass over the texts."""
    tagger = span_ner.load(model)
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch("span_ner.bulk.tagging.load", return_value=tagger),
    ):
        source, output = Path(folder, "in.jsonl"), Path(folder, "out.jsonl")

        def run(passes: int) -> float:
            source.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts) * passes)
            started = time.perf_counter()
            flags = ["--output-file", str(output), "--force", "--file-friendly-logging"]
            if allennlp(["tag", model, str(source), *flags]) != 0:
                sys.exit("allennlp tag failed.")
            return (time.perf_counter() - started) / passes

        first = run(1)
        records = list(map(json.loads, output.read_bytes().splitlines()))
        return records, run(math.ceil(seconds / first))


async def load_server(
    port: int, texts: list[str], clients: int, requests: float, seconds: float
) -> tuple[Results, float]:
    """The clients share the machine with the server, so they use bare sockets and check later."""
    results, quoted, sent = Results(), [json.dumps(text).encode() for text in texts], 0
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"

    async def client() -> None:
        nonlocal sent
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        try:
            while sent < requests and (asked := time.perf_counter()) < started + seconds:
                number, index, sent = sent, sent % len(texts), sent + 1
                body = b'{"id": %d, "text": %s}' % (number, quoted[index])
                writer.write(head % len(body) + body)
                headers = (await reader.readuntil(b"\r\n\r\n")).lower()
                length = int(headers.partition(b"content-length:")[2].split()[0])
                answer = await reader.readexactly(length)
                results.answers.append((number, index, int(headers.split()[1]), answer))
                results.latencies.append(time.perf_counter() - asked)
        except (OSError, asyncio.IncompleteReadError):
            results.broken_connections += 1
        finally:
            writer.close()

    started = time.perf_counter()
    await asyncio.gather(*(client() for _ in range(clients)))
    return results, time.perf_counter() - started


def measure_serve(args: argparse.Namespace, texts: list[str]) -> tuple[Results, float]:
    command = [sys.executable, "-m", "span_ner", "serve", args.model, "--port", "0"]
    with tempfile.NamedTemporaryFile("r") as log, open(log.name, "w") as errors:
        server = subprocess.Popen(command, stderr=errors)
        try:
            while "Serving on" not in (said := Path(log.name).read_text()):
                if server.poll() is not None:
                    sys.exit(f"allennlp serve failed:\n{said}")
                time.sleep(0.2)
            port = int(said.partition("Serving on")[2].split()[0].rpartition(":")[2])
            asyncio.run(load_server(port, texts, args.clients, len(texts), math.inf))
            return asyncio.run(load_server(port, texts, args.clients, math.inf, args.seconds))
        finally:
            server.terminate()
            server.wait()


def verdict(number: int, status: int, body: bytes, expected: Any) -> str:
    if status != 200:
        return "failed"
    answer = json.loads(body)
    if answer["id"] != number or answer["text"] != expected["text"]:
        return "swapped"
    ours, theirs = (
        {(e["start"], e["end"], e["label"]): e["score"] for e in record["entities"]}
        for record in (answer, expected)
    )
    same = ours.keys() == theirs.keys()
    same = same and all(abs(ours[key] - theirs[key]) <= SCORE_TOLERANCE for key in ours)
    return "same" if same else "different"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("texts", metavar="TEXTS", help="documents in any format; sent as raw text")
    parser.add_argument("--lines", action="store_true", help="send each line as a request")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    args = parser.parse_args()

    texts = [document.text for document in read_documents(args.texts)]
    if args.lines:
        texts = [line for text in texts for line in text.splitlines() if line.strip()]
    words = [sum(len(sentence.words) for sentence in segment(text)) for text in texts]
    expected, pass_seconds = measure_tag(args.model, texts, args.seconds / 3)
    results, seconds = measure_serve(args, texts)

    verdicts: Counter[str] = Counter(failed=results.broken_connections)
    for number, index, status, body in results.answers:
        verdicts[verdict(number, status, body, expected[index])] += 1
    served = sum(words[index] for _, index, status, _ in results.answers if status == 200)
    tag_speed, serve_speed = sum(words) / pass_seconds, served / seconds
    latencies = sorted(results.latencies) or [math.nan]
    threads = os.environ.get("OMP_NUM_THREADS", "unset")
    print(f"{platform.machine()}, {os.cpu_count()} cores, OMP_NUM_THREADS {threads}")
    print(f"{len(texts):,} texts of {sum(words) / len(texts):.0f} words on average")
    print(f"{args.clients} clients for {seconds:.0f} s: {len(results.answers):,} answers")
    print(", ".join(f"{verdicts[v]:,} {v}" for v in ("same", "different", "swapped", "failed")))
    median, slow = (latencies[int(len(latencies) * share)] * 1000 for share in (0.5, 0.99))
    print(f"latency  {median:,.0f} ms median, {slow:,.0f} ms at the 99th percentile")
    print(f"tag      {tag_speed:,.0f} words a second")
    print(f"serve    {serve_speed:,.0f} words a second")
    print(f"ratio    {serve_speed / tag_speed:.2f}")
    return int(not verdicts["same"] or verdicts["same"] != verdicts.total())


if __name__ == "__main__":
    sys.exit(main())
