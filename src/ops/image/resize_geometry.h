// The arguments of `resize` that choose the input's region and the result's size.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "op/schema_builder.h"
#include "ops/image/resample_options.h"

namespace headrace {

class ResizeGeometry {
 public:
  static void describe(Schema<ResizeGeometry>& s);
  void init(const Node& node);

  Mappings map(const Sample& sample, const SpatialAxes& spatial) const;

 private:
  enum class Mode { kDefault, kStretch, kNotLarger, kNotSmaller };

  // One value for each spatial axis. A size of zero is not given, and a negative one mirrors.
  using Extents = std::array<double, SpatialAxes::kMax>;

  Mappings region(const Sample& sample, const SpatialAxes& spatial) const;
  Extents requested_size(const Sample& sample, int count) const;
  void complete(Extents& size, const Extents& region, int count) const;

  PerSample<std::vector<float>> size_, roi_start_, roi_end_;
  PerSample<float> resize_x_, resize_y_, resize_z_, resize_shorter_, resize_longer_;
  std::optional<std::vector<float>> max_size_;
  std::string mode_name_;
  Mode mode_ = Mode::kDefault;
  bool roi_relative_ = false, subpixel_scale_ = true;
};

}  // namespace headrace
