"""Held-out sentences for fixtures/cases/training/products.jsonl, with other products and wording.

They are model-written and model-labelled, and the products are invented.
"""

import re

from span_ner.document import Document, Entity

_SENTENCES = """\
Peter Nowak ordered a [Brelix] from a shop in Vienna.
The [Dovano] stopped working after a week, said Ines Duarte.
In Lyon, Tom Reilly sold his [Kestra] to a neighbour.
Mei Tanaka will send two [Orbitex] units to Lisbon.
We replaced the old heater with a [Fennox] in March.
Customers in Toronto like the [Halvo] more than we expected.
Ravi Menon tested the [Pyxel] on Friday.
Siemens said that the [Marlix] would reach Spain next year.
My [Tessary] arrived in Dublin with a cracked screen.
Eva Lindgren paid 300 euros for a [Nuvola].
The manual of the [Grivet] is only in German.
A courier left the [Solvix] with Paul Adeyemi.
Nora Haddad prefers the [Ombra] to the [Calyx].
Is the [Wendal] still on sale in Prague?
Luis Ortega returned one [Jantro] and kept the other.
Repairs to a [Vireo] take three days in Hamburg.
Grace Kim flew to Nairobi on Tuesday.
The mayor of Porto met Daniel Weiss at the station.
Unilever opened an office in Jakarta.
Hugo Martin bought a ticket in Geneva on Sunday."""


def held_out_products() -> list[Document]:
    documents = []
    for line in _SENTENCES.splitlines():
        marks = enumerate(re.finditer(r"\[\w+\]", line))
        entities = [Entity(m.start() - 2 * n, m.end() - 2 * n - 2, "PRODUCT") for n, m in marks]
        documents.append(Document(re.sub(r"[\[\]]", "", line), entities))
    return documents
