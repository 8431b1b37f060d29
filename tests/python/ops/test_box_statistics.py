"""The random box and mask operators draw from DALI's distributions."""

import json

import numpy as np
import pytest
from box_statistics import CASES, RECORD, draw

import headrace

COUNT = 2000


@pytest.mark.filterwarnings("ignore:random_bbox_crop found no window")
@pytest.mark.parametrize("name", CASES)
def test_means_and_spreads_are_dalis(name):
    expected = json.loads(RECORD.read_text())[name]
    mean, std = np.array(expected["mean"]), np.array(expected["std"])
    rows = draw(headrace, name, COUNT)
    for found, wanted in ((rows, mean), ((rows - mean) ** 2, std**2)):
        standard_error = found.std(0) / np.sqrt(COUNT)
        np.testing.assert_array_less(np.abs(found.mean(0) - wanted), 4.5 * standard_error + 2e-3)
