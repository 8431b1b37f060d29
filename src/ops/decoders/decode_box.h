// Decoding of a window that a user's arguments have placed, and that may therefore be wrong.
#pragma once

#include "ops/decoders/decoder_options.h"
#include "ops/tensor/out_of_bounds.h"

namespace headrace {

// `place(sample, shape, layout)` gives a box in the image's height and width.
template <class Options, class Placer>
codecs::DecodeParams decode_box(Sample& sample, const Options& options, const Placer& place) {
  codecs::DecodeParams params = options.whole_image(sample);
  const Shape size{params.window.height, params.window.width};
  const Box box = place(sample, size, "HW");
  require_inside(box, size);
  require(box.extent.volume() > 0, "cannot decode the empty window {}", box.extent);
  params.window = {static_cast<int>(box.start[0]), static_cast<int>(box.start[1]),
                   static_cast<int>(box.extent[0]), static_cast<int>(box.extent[1])};
  return declare_image(sample, params);
}

}  // namespace headrace
