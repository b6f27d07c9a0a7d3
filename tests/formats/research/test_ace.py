"""ACE's genres, in made-up documents that have the markup and the faults of the real ones."""

import re
from xml.sax.saxutils import escape

import pytest

from span_ner.errors import UserError
from span_ner.processing.segmentation import sentences_of

# A mention is written {TYPE its text}.
BROADCAST_NEWS = """<DOC>
<DOCID> MADE_ENG_20030101_090000.1 </DOCID>
<DOCTYPE SOURCE="broadcast news"> NEWS STORY </DOCTYPE>
<DATETIME> 2003-01-01 09:00:00 </DATETIME>
<BODY>
<TEXT>
<TURN>
{PER i}'m in {GPE tartu} with {PER the {GPE u.s.}-led
crew}. {PER we}'re told that {PER mr. ivo w. brask} is late. {PER he}'ll come
</TURN>
<TURN>
thanks
</TURN>
</TEXT>
</BODY>
<ENDTIME> 2003-01-01 09:01:00 </ENDTIME>
</DOC>
"""
CONVERSATION = """<DOC>
<DOCID> MADE_CF_20030101.1900.00 </DOCID>
<BODY>
<HEADLINE>
Norvale Buys Brask Mills
</HEADLINE>
<TEXT>
<TURN>
<SPEAKER> {PER OKAFOR} </SPEAKER>
{PER I}'m against {ORG the {GPE U.S.}-led
Bank}
</TURN><TURN><SPEAKER>{PER HOST}</SPEAKER>Why?</TURN>
</TEXT>
</BODY>
</DOC>
"""
WEBLOG = """<DOC>
<DOCID> MADEBLOG_20050101.1200 </DOCID>
<BODY>
<TEXT>
<POST>
<POSTER> {PER ines} </POSTER>
<POSTDATE> 2005-01-01T12:00:00 </POSTDATE>
<QUOTE PREVIOUSPOST="
&gt; Who sold
&gt; the mill?
"/>
{ORG Brask &amp; Sons} did, to {ORG R&a
mp;D Partners} in {GPE Porto}.
</POST>
</TEXT>
</BODY>
</DOC>
"""
NEWSWIRE_2004 = """<DOC>
<DOCNO> MAD20001001.0001.0001 </DOCNO>
<SLUG> BC-Mills-Sale </SLUG>
<HEADLINE>
{ORG N&AMP;S} expands
</HEADLINE>
<TEXT>
   {GPE PORTO} _ {ORG N&AMP;S} bought a mill.
</TEXT>
<TRAILER> MD-10-01-00 0001EDT </TRAILER>
</DOC>
"""


@pytest.fixture
def pair(save):
    """Write a marked text as .sgm and .apf.xml. As in ACE, an end counts an escape as one."""

    def pair(marked, name="a"):
        source, opened, mentions = "", [], ""
        for part in re.split(r"(\{[A-Z]+ |\})", re.sub("<[^<>]+>", "", marked)):
            if part.startswith("{"):
                opened.append((len(source), part[1:-1]))
            elif part == "}":
                start, label = opened.pop()
                text = re.sub(r"&a\s?mp;", "&", source[start:], flags=re.IGNORECASE)
                mentions += (
                    f'<entity TYPE="{label}"><entity_mention><extent><charseq START="{start}" '
                    f'END="{start + len(text) - 1}">{escape(text)}</charseq></extent>'
                    "</entity_mention></entity>\n"
                )
            else:
                source += part
        save(f"<source_file><document>\n{mentions}</document></source_file>", f"{name}.apf.xml")
        return save(re.sub(r"\{[A-Z]+ |\}", "", marked), f"{name}.sgm")

    return pair


@pytest.mark.parametrize(
    ("marked", "sentences"),
    [
        (
            BROADCAST_NEWS,
            [
                "i'm in tartu with the u.s.-led crew.",
                "we're told that mr. ivo w. brask is late.",
                "he'll come",
                "thanks",
            ],
        ),
        (CONVERSATION, ["OKAFOR", "I'm against the U.S.-led Bank", "HOST", "Why?"]),
        (WEBLOG, ["ines", "2005-01-01T12:00:00", "Brask & Sons did, to R&D Partners in Porto."]),
        (NEWSWIRE_2004, ["N&S expands", "PORTO _ N&S bought a mill."]),
    ],
)
def test_every_mention_is_whole_words_of_one_sentence(marked, sentences, pair, read):
    (document,) = read(pair(marked))
    found = sentences_of(document, split_hyphens=True)
    assert [" ".join(document.text[s.start : s.end].split()) for s in found] == sentences
    assert len(document.entities) == marked.count("{")
    spans = {(first[0], last[1]) for s in found for first in s.words for last in s.words}
    assert [e.text for e in document.entities if (e.start, e.end) not in spans] == []


def test_a_tag_inside_a_mention_is_no_boundary(pair, read):
    (document,) = read(pair("<DOC><TEXT>{PER Ines\n<TURN>Okafor}<TURN>spoke</TEXT></DOC>"))
    assert (document.text, document.entities[0].text) == ("Ines\nOkafor\n\nspoke", "Ines\nOkafor")


def test_skip_bad_leaves_out_one_mention(pair, entities):
    path = pair(WEBLOG)
    path.write_text(path.read_text().replace("Porto", "Braga"))
    with pytest.raises(UserError, match="a.apf.xml, line 5: the mention says 'Porto'"):
        entities(path)
    assert [text for text, _ in entities(path, skip_bad=True)] == [
        "ines",
        "Brask & Sons",
        "R&D Partners",
    ]


def test_the_pass_of_the_lists_is_read_or_its_lack_is_counted(pair, save, tmp_path, read, notes):
    for name in ("adj/A", "timex2norm/A", "timex2norm/B"):
        pair(f"<TEXT>{name}</TEXT>", f"ace/English/bn/{name}")
    save("bn/adj/A\nbn/adj/B\n", "lists/train.txt")
    documents = read(tmp_path / "ace", split="train", split_lists=str(tmp_path / "lists"))
    assert [document.text for document in documents] == ["adj/A", "timex2norm/B"]
    assert notes.changed == {"ACE documents read in another pass than the lists' adj": 1}


def test_other_data_in_the_folder_is_counted(pair, save, tmp_path, read, notes):
    pair("<TEXT>{GPE Oslo}</TEXT>")
    save("Lima B-LOC\n", "more.conll")
    assert [document.text for document in read(tmp_path)] == ["Oslo"]
    assert notes.ignored["files beside ACE files (name one to read it)"] == 1
