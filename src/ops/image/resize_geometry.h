// The arguments of `resize` that choose the input's region and the result's size.
#pragma once

#include <vector>

#include "ops/image/resize_rules.h"

namespace headrace {

class ResizeGeometry {
 public:
  static void describe(Schema<ResizeGeometry>& s);
  void init(const Node& node);

  Mappings map(const Sample& sample, const SpatialAxes& spatial, bool like_torchvision) const;

 private:
  AxisValues requested_size(const Sample& sample, int count) const;
  AxisValues torchvision_size(double side, const Mappings& region) const;

  PerSample<std::vector<float>> size_;
  PerSample<float> resize_x_, resize_y_, resize_z_, resize_shorter_, resize_longer_;
  ResizeRules rules_;
  bool asks_for_subpixels_ = false;
};

}  // namespace headrace
