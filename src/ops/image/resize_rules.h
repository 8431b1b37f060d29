// How a requested size and a region of the input become whole pixels and a scale.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "op/schema_builder.h"
#include "ops/image/resample_options.h"

namespace headrace {

// One value for each spatial axis. A size of zero is not given, and a negative one mirrors.
using AxisValues = std::array<double, kMaxRank>;

double finite_argument(float value, const char* name);

// An argument that has a finite value for each of `count` axes, or one for all.
AxisValues read_per_axis(const PerSample<std::vector<float>>& argument, const Sample& sample,
                         int count, const char* name);

// How a size becomes whole, and which point of the region then stays in place, from 0 to 1.
struct SizeRounding {
  enum class Direction { kNearest, kDown, kUp };

  Direction direction = Direction::kNearest;
  std::optional<AxisValues> alignment;  // the middle by default
  bool may_change_region = true;
};

class ResizeRules {
 public:
  enum class Mode { kDefault, kStretch, kNotLarger, kNotSmaller };

  static void describe(Schema<ResizeRules>& s);
  void init(const Node& node);

  void set_mode(Mode mode) { mode_ = mode; }
  bool keeps_proportions() const { return mode_ == Mode::kNotLarger || mode_ == Mode::kNotSmaller; }
  AxisValues max_size(int count) const;

  // Mappings without their sizes.
  Mappings region(const Sample& sample, const SpatialAxes& spatial) const;

  // Applies the mode and `max_size`, and so fills in the sizes that are not given.
  AxisValues complete(AxisValues size, const Mappings& region, int count) const;

  // Gives the mappings their sizes.
  Mappings fit(Mappings mappings, const AxisValues& size, int count,
               const SizeRounding& rounding) const;

 private:
  PerSample<std::vector<float>> roi_start_, roi_end_;
  std::optional<std::vector<float>> max_size_;
  std::string mode_name_;
  Mode mode_ = Mode::kDefault;
  bool roi_relative_ = false, subpixel_scale_ = true;
};

}  // namespace headrace
