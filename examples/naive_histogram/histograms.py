"""Prints the histograms of some photos: python histograms.py PHOTO..."""

import sys
from typing import Any

from headrace import fn, pipeline_def, plugin_manager
from headrace.types import DALIImageType

photos = sys.argv[1:]
plugin_manager.load_library("./build/libnaivehistogram.so")


@pipeline_def
def histograms() -> Any:
    encoded, _ = fn.readers.file(files=photos)
    gray = fn.decoders.image(encoded, device="mixed", output_type=DALIImageType.GRAY)
    return fn.naive_histogram(gray.gpu(), n_bins=24)


(counts,) = histograms(batch_size=len(photos), num_threads=4).run()
print(counts.as_cpu().as_array())
