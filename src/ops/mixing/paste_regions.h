// The arguments of MultiPaste that say which box of each source goes where.
#pragma once

#include <span>
#include <vector>

#include "kernels/arrays/collage.h"
#include "op/schema_builder.h"

namespace headrace::arrays {

class PasteRegions {
 public:
  static void describe(Schema<PasteRegions>& s);
  void init(const Node& node) const;

  // A patch for each of `sources`, which like the canvas are HWC.
  kernels::Collage plan(const Sample& sample, Frame frame, std::span<const View> sources,
                        const Shape& canvas) const;

 private:
  PerFrame<std::vector<int>> in_anchors_, shapes_, out_anchors_;
  PerFrame<std::vector<float>> in_anchors_rel_, shapes_rel_, out_anchors_rel_;
};

}  // namespace headrace::arrays
