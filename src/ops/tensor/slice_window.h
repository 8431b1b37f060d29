// The inputs and arguments that give a window by its corners, on chosen axes.
#pragma once

#include <cstdint>
#include <vector>

#include "op/schema_builder.h"

namespace headrace {

class SliceWindow {
 public:
  // Declares the second and third inputs, so include it after the first.
  static void describe(Schema<SliceWindow>& s);
  void init(const Node& node);

  // May reach outside `shape`.
  Box operator()(const Sample& sample, const Shape& shape, Layout layout) const;

 private:
  struct Coordinates;

  std::vector<int> chosen_axes(const Sample& sample, int rank, Layout layout) const;
  Coordinates start(const Sample& sample) const;
  Coordinates stop(const Sample& sample) const;

  PerSample<std::vector<int>> axes_;
  Layout axis_names_;
  bool names_given_ = false;
  PerSample<std::vector<int64_t>> start_, end_, shape_;
  PerSample<std::vector<float>> rel_start_, rel_end_, rel_shape_;
  bool normalized_anchor_ = true, normalized_shape_ = true;
};

}  // namespace headrace
