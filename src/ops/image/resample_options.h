// The arguments that say how to resample, for all operators that do.
#pragma once

#include <array>
#include <optional>

#include "kernels/resample.h"
#include "op/sample.h"
#include "op/schema_builder.h"

namespace headrace {

// Where a sample's D, H and W axes are; they are always neighbours.
struct SpatialAxes {
  static constexpr int kMax = 3;
  int first, count;

  explicit SpatialAxes(const Layout& layout)
      : first(layout.find(layout.contains('D') ? 'D' : 'H')), count(layout.contains('D') ? 3 : 2) {}
};

// The input from `start` to `end` becomes `size` pixels. It is mirrored if `end` is the lower.
struct AxisMapping {
  double start = 0, end = 0;
  int64_t size = 0;
};
using Mappings = std::array<AxisMapping, SpatialAxes::kMax>;

class ResampleOptions {
 public:
  static void describe(Schema<ResampleOptions>& s);

  // Declares the output, with one mapping for each spatial axis.
  kernels::ResampleParams plan(Sample& sample, const SpatialAxes& spatial,
                               const Mappings& mappings) const;

 private:
  PerSample<Interpolation> interp_type_, min_filter_, mag_filter_;
  bool antialias_ = true;
  std::optional<DType> dtype_;
};

}  // namespace headrace
