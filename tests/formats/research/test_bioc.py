import json

import pytest

from tests.paths import ROOT

CASE = ROOT / "fixtures" / "cases" / "formats" / "bioc.json"
TEXT = "ZRV1 and marsh fever\nWe studied ZRV1 here."
READ = [(TEXT, [("ZRV1", "Gene"), ("marsh fever", "Disease"), ("ZRV1", "Gene")])]


@pytest.mark.parametrize("key", [None, "documents", "PubTator3"])
def test_json(key, save, convert):
    path = save(json.dumps({key: [json.loads(CASE.read_text())]}), "a.json") if key else CASE
    assert convert(path) == READ and "Skipped" not in convert.said


def test_xml_with_sentences_and_offsets_in_bytes(save, convert):
    def annotation(text, *spans):
        locations = "".join(f'<location offset="{a}" length="{n}"/>' for a, n in spans)
        return f'<annotation><infon key="type">G</infon>{locations}<text>{text}</text></annotation>'

    content = f"""<?xml version="1.0"?><!DOCTYPE collection SYSTEM "BioC.dtd">
    <collection><document><id>7</id>
    <passage><offset>0</offset><text>β and ZRV1</text>{annotation("ZRV1", (7, 4))}</passage>
    <passage><offset>12</offset><sentence><offset>12</offset><text>AB or CD</text>
    {annotation("CD", (18, 2))}{annotation("AB CD", (12, 2), (18, 2))}</sentence></passage>
    </document></collection>"""
    read = convert(save(content, "a.xml"))
    assert read == [("β and ZRV1\nAB or CD", [("ZRV1", "G"), ("CD", "G")])]
    assert convert.records[0]["id"] == "7" and "discontinuous entities: 1" in convert.said


def test_a_wrong_offset_is_an_error(save, convert):
    content = CASE.read_text().replace('"offset": 32', '"offset": 30')
    assert "says 'ZRV1', but the text there is" in convert(save(content, "a.json"))
