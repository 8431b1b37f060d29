// The arguments that say how to resample, for all operators that do.
#pragma once

#include <array>
#include <optional>

#include "kernels/resample/resample.h"
#include "op/sample.h"
#include "op/schema_builder.h"

namespace headrace {

// The axes of a sample that are resampled.
class SpatialAxes {
 public:
  // Its D, H and W.
  explicit SpatialAxes(const Layout& layout);
  explicit SpatialAxes(const Shape& indices) : indices_(indices) {}

  int count() const { return indices_.rank(); }
  int operator[](int i) const { return static_cast<int>(indices_[i]); }

 private:
  Shape indices_;
};

// The input from `start` to `end` becomes `size` pixels. It is mirrored if `end` is the lower.
struct AxisMapping {
  struct Range {
    int64_t first, count;
  };

  double start = 0, end = 0;
  int64_t size = 0;
  std::optional<Range> kept;  // of those pixels, and perhaps of more beside them; else all
};
using Mappings = std::array<AxisMapping, kMaxRank>;

// DALI's arguments, which suit any tensor.
class FilterOptions {
 public:
  static void describe(Schema<FilterOptions>& s);

  // Declares the output, with one mapping for each spatial axis.
  kernels::ResampleParams plan(Sample& sample, const SpatialAxes& spatial,
                               const Mappings& mappings) const;

 private:
  PerSample<Interpolation> interp_type_, min_filter_, mag_filter_;
  bool antialias_ = true;
  std::optional<DType> dtype_;
};

// The same and `match_pillow`, for images.
class ResampleOptions {
 public:
  static void describe(Schema<ResampleOptions>& s);

  bool matches_pillow() const { return match_pillow_; }

  kernels::ResampleParams plan(Sample& sample, const SpatialAxes& spatial,
                               const Mappings& mappings) const;

 private:
  FilterOptions filters_;
  bool match_pillow_ = false;
  int pillow_version_ = 0;
};

}  // namespace headrace
