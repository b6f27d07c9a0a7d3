"""The texts that every export is checked on. None has a shape that was traced."""

from span_ner.document import Document

_PROSE = (
    "Marta Oliveira left the Bank of Portugal in March to join a shipping firm in Rotterdam. "
    "The Dutch company, Van Dael & Sons, said on Tuesday that she would run its office in "
    "Singapore. Its shares rose 4.2% to $31.50.\n\n"
    '"We have waited for years," the mayor of Rotterdam told reporters from the BBC. '
    "Officials of the European Union and the United Nations did not comment."
)
_SPORT = (
    "SOCCER - KENYA BEAT NORWAY 2-1 IN NAIROBI.\n\n"
    "Peter Otieno scored twice as Kenya won the Nile Cup on Sunday. The Norwegian coach, Lars "
    "Haugen, blamed the heat. Brazil play Japan in Tokyo next week, and Ajax visit Real Madrid."
)
_BIOLOGY = (
    "IL-2 gene expression in human T cells requires NF-kappa B and the CD28 receptor. "
    "Deleting the GATA-1 binding site of the beta-globin promoter lowered mRNA levels in K562 "
    "cells, but not in peripheral blood monocytes (p < 0.01)."
)
_OTHER_LANGUAGES = (
    "Jürgen Weiß arbeitet bei der Stadt Köln. María Núñez viajó de Bogotá a Sevilla. "
    "De burgemeester van Utrecht sprak met Philips. 李明在北京大学工作。 Анна живёт в Казани."
)
_ODD = f"@ana_b 🙂 see https://example.org/a?b=1 \x00 [SEP] <s> cafe\u0301 {'Xy' * 60} ... !!!"
# One sentence, wider than the default span grid and longer than most encoders' window.
_RUN_ON = ", ".join(f"the {n}th envoy of Ghana met Kwabena Szczepanski in Lima" for n in range(36))

_WHOLE = (_PROSE, _SPORT, _BIOLOGY, _OTHER_LANGUAGES, _ODD, _RUN_ON)
_SHORT = ("", "a", "Paris", "London", "China", "New York", "It rained.", "Who is Tom Hardy?")


def check_documents() -> list[Document]:
    sentences = [sentence for text in _WHOLE[:4] for sentence in text.split(". ")]
    return [Document(text) for text in (*_WHOLE, "\n\n".join(_WHOLE[:4]), *sentences, *_SHORT)]
