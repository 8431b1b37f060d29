"""Every case of the sweep gives the same bytes one operator at a time as in a graph."""

import numpy as np
import pytest
from sweep_case import FAMILIES, cases_of, run_case

import headrace
from headrace import fn, pipeline_def


@pytest.mark.parametrize("family", FAMILIES)
def test_debug_mode_matches_the_graph(family):
    for case in cases_of(family, headrace):

        def graph(case=case):
            layouts = [*case.layouts, *[""] * len(case.batches)]
            sources = zip(case.batches, layouts, strict=False)
            outputs = case.graph(*(fn.external_source([b], layout=lay) for b, lay in sources))
            return tuple(outputs) if isinstance(outputs, list) else outputs

        size = len(case.batches[0]) if case.batches else 2
        found = pipeline_def(graph)(batch_size=size, num_threads=1, seed=1, debug=True).run()
        for batch, (layout, samples) in zip(found, run_case(case, headrace), strict=True):
            assert batch.layout() == layout, case.name
            for sample, wanted in zip(batch, samples, strict=True):
                np.testing.assert_array_equal(sample, wanted, case.name, strict=True)
