from dataclasses import astuple

import pytest

from span_ner.document import Document, Entity
from span_ner.scoring.calibration import calibration, calibration_error


def document(*entities):
    return Document("abcd", entities=[Entity(i, i + 1, x, "abcd"[i], s) for i, x, s in entities])


def test_bands_hold_the_mean_score_and_the_share_that_is_right():
    gold = document((0, "X", None), (1, "X", None), (3, "X", None))
    predicted = document((0, "X", 0.6), (1, "Y", 0.68), (2, "X", 0.99), (3, "X", 1.0))
    bands = calibration([gold, document()], [predicted, document((0, "X", 0.1), (1, "X", None))])
    wanted = [(0, 0.5, 1, 0.1, 0), (0.6, 0.7, 2, 0.64, 0.5), (0.99, 1, 2, 0.995, 0.5)]
    assert [astuple(band) for band in bands] == [pytest.approx(band) for band in wanted]
    assert calibration_error(bands) == pytest.approx((0.1 + 2 * 0.14 + 2 * 0.495) / 5)


def test_no_entity_gives_no_figure():
    assert calibration_error(calibration([document()], [document()])) is None
