#include "ops/image/resize_rules.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace headrace {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kMaxSize = 1 << 24;

// A region of no extent is widened to this, so that it still has a scale.
constexpr double kMinRegion = 1e-3;

// Time grows with the length of the region, also outside the image.
constexpr double kMaxRegionOverhang = 1 << 20;

// Keeps a size of nearly nothing, which is rounded up to one pixel, from a boundless region.
constexpr double kMaxSubpixelGrowth = 10;

AxisValues per_axis(const std::vector<float>& values, int count, const char* name) {
  require(values.size() == 1 || std::ssize(values) == count,
          "`{}` must have one value, or one for each of the {} spatial axes, and has {}", name,
          count, values.size());
  AxisValues result{};
  for (int i = 0; i < count; i++) result[i] = values[values.size() == 1 ? 0 : i];
  return result;
}

int64_t whole_size(double exact, SizeRounding::Direction direction) {
  if (direction == SizeRounding::Direction::kDown) exact = std::floor(exact);
  if (direction == SizeRounding::Direction::kUp) exact = std::ceil(exact);
  return std::max<int64_t>(1, std::llround(exact));
}

void scale_region(AxisMapping& mapping, double factor, double alignment) {
  const double growth = (mapping.end - mapping.start) * (factor - 1);
  mapping.start -= growth * alignment;
  mapping.end += growth * (1 - alignment);
}

}  // namespace

double finite_argument(float value, const char* name) {
  require(std::isfinite(value), "`{}` must be finite, and is {}", name, value);
  return value;
}

AxisValues read_per_axis(const PerSample<std::vector<float>>& argument, const Sample& sample,
                         int count, const char* name) {
  const auto& constant = argument.constant();
  const AxisValues values =
      constant ? per_axis(*constant, count, name) : per_axis(argument(sample), count, name);
  for (const double value : values) finite_argument(static_cast<float>(value), name);
  return values;
}

void ResizeRules::describe(Schema<ResizeRules>& s) {
  using G = ResizeRules;
  s.arg(&G::mode_name_, "mode", "default",
        "How the sizes are read. \"default\" scales an axis without one as it does the others, and "
        "\"stretch\" leaves it as it is. \"not_larger\" and \"not_smaller\" keep the proportions, "
        "and fit the result inside or around the sizes.");
  s.arg(
      &G::max_size_, "max_size",
      "Upper limit for each spatial axis, or one for all. Where the proportions are to be kept, it "
      "shrinks all axes; otherwise only those that exceed it.");
  s.arg(&G::subpixel_scale_, "subpixel_scale", true,
        "Where a size has to be rounded, keeps the exact scale and trims or extends the region "
        "instead.");
  s.arg(
      &G::roi_start_, "roi_start",
      "Where the region to resize begins along each spatial axis. An axis on which it ends before "
      "it begins is mirrored.");
  s.arg(&G::roi_end_, "roi_end", "Where the region ends. Outside the input, its edge repeats.");
  s.arg(&G::roi_relative_, "roi_relative", false,
        "The region is given in shares of the input's size, not in pixels.");
  s.init(&ResizeRules::init);
}

void ResizeRules::init(const Node& /*node*/) {
  require(roi_start_.given() == roi_end_.given(),
          "`roi_start` and `roi_end` must be given together");

  if (mode_name_ == "not_smaller") {
    mode_ = Mode::kNotSmaller;
  } else if (mode_name_ == "not_larger") {
    mode_ = Mode::kNotLarger;
  } else if (mode_name_ == "stretch") {
    mode_ = Mode::kStretch;
  } else {
    require(mode_name_ == "default",
            R"(`mode` must be "default", "stretch", "not_larger" or "not_smaller", and is "{}")",
            mode_name_);
  }
  if (max_size_) {
    for (float& limit : *max_size_) {
      require(!std::isnan(limit), "`max_size` must be a number, and is {}", limit);
      if (limit <= 0) limit = std::numeric_limits<float>::infinity();
    }
  }
}

AxisValues ResizeRules::max_size(int count) const {
  return per_axis(max_size_.value_or(std::vector{std::numeric_limits<float>::infinity()}), count,
                  "max_size");
}

Mappings ResizeRules::region(const Sample& sample, const SpatialAxes& spatial) const {
  const Shape& shape = sample.input(0).shape;
  Mappings mappings;
  for (int i = 0; i < spatial.count(); i++) {
    mappings[i].end = static_cast<double>(shape[spatial[i]]);
  }
  if (!roi_start_.given()) return mappings;

  const AxisValues starts = read_per_axis(roi_start_, sample, spatial.count(), "roi_start");
  const AxisValues ends = read_per_axis(roi_end_, sample, spatial.count(), "roi_end");
  for (int i = 0; i < spatial.count(); i++) {
    const double extent = mappings[i].end, unit = roi_relative_ ? extent : 1;
    if (extent == 0) continue;
    double start = static_cast<float>(starts[i] * unit), end = static_cast<float>(ends[i] * unit);
    require(std::min(start, end) >= -kMaxRegionOverhang &&
                std::max(start, end) <= extent + kMaxRegionOverhang,
            "`roi_start` and `roi_end` give the region from {:.6g} to {:.6g}, which reaches too "
            "far outside an axis of {} pixels",
            start, end, shape[spatial[i]]);
    if (std::abs(end - start) < kMinRegion) {
      const double centre = (start + end) / 2, half = std::copysign(kMinRegion / 2, end - start);
      start = centre - half;
      end = centre + half;
    }
    mappings[i] = {start, end};
  }
  return mappings;
}

AxisValues ResizeRules::complete(AxisValues size, const Mappings& region, int count) const {
  AxisValues extent{};
  for (int i = 0; i < count; i++) extent[i] = std::abs(region[i].end - region[i].start);
  int given = 0;
  double product = 1, least = kInfinity, greatest = 0;  // of the given scales
  for (int i = 0; i < count; i++) {
    if (size[i] == 0 || extent[i] == 0) continue;
    const double scale = std::abs(size[i]) / extent[i];
    given++;
    product *= scale;
    least = std::min(least, scale);
    greatest = std::max(greatest, scale);
  }
  if (given == 0) return extent;  // a size of zero turns resizing off, `max_size` included
  const AxisValues limit = max_size(count);

  if (!keeps_proportions()) {
    for (int i = 0; i < count; i++) {
      if (size[i] == 0) {
        size[i] = extent[i] * (mode_ == Mode::kStretch ? 1 : std::pow(product, 1.0 / given));
      }
      size[i] = std::clamp(size[i], -limit[i], limit[i]);
    }
  } else {
    double scale = mode_ == Mode::kNotLarger ? least : greatest;
    for (int i = 0; i < count; i++) {
      if (extent[i] > 0) scale = std::min(scale, limit[i] / extent[i]);
    }
    for (int i = 0; i < count; i++) size[i] = extent[i] * (size[i] < 0 ? -scale : scale);
  }
  return size;
}

Mappings ResizeRules::fit(Mappings mappings, const AxisValues& size, int count,
                          const SizeRounding& rounding) const {
  for (int i = 0; i < count; i++) {
    AxisMapping& mapping = mappings[i];
    if (mapping.start == mapping.end) continue;  // an empty axis stays empty
    // In float, as the arguments are, so that noise does not tip a half or hide a whole number.
    const double exact = static_cast<float>(std::abs(size[i]));
    require(exact <= kMaxSize, "a size of {:.6g} pixels is too large; the limit is {}", exact,
            static_cast<int>(kMaxSize));
    mapping.size = whole_size(exact, rounding.direction);
    if (size[i] < 0) std::swap(mapping.start, mapping.end);
    if (subpixel_scale_ && rounding.may_change_region &&
        exact != static_cast<double>(mapping.size)) {
      const double growth = static_cast<double>(mapping.size) / std::abs(size[i]);
      scale_region(mapping, std::min(growth, kMaxSubpixelGrowth),
                   rounding.alignment ? (*rounding.alignment)[i] : 0.5);
    }
  }
  return mappings;
}

}  // namespace headrace
