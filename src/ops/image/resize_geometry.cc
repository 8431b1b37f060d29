#include "ops/image/resize_geometry.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace headrace {
namespace {

using Extents = std::array<double, SpatialAxes::kMax>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kMaxSize = 1 << 24;

// A region of no extent is widened to this, so that it still has a scale.
constexpr double kMinRegion = 1e-3;

// Time grows with the length of the region, also outside the picture.
constexpr double kMaxRegionOverhang = 1 << 20;

// Keeps a size of nearly nothing, which is rounded up to one pixel, from a boundless region.
constexpr double kMaxSubpixelGrowth = 10;

double finite(float value, const char* name) {
  require(std::isfinite(value), "`{}` must be finite, and is {}", name, value);
  return value;
}

Extents per_axis(const std::vector<float>& values, int count, const char* name) {
  require(values.size() == 1 || std::ssize(values) == count,
          "`{}` must have one value, or one for each of the {} spatial axes, and has {}", name,
          count, values.size());
  Extents result{};
  for (int i = 0; i < count; i++) result[i] = values[values.size() == 1 ? 0 : i];
  return result;
}

Extents read_per_axis(const PerSample<std::vector<float>>& argument, const Sample& sample,
                      int count, const char* name) {
  const auto& constant = argument.constant();
  const Extents values =
      constant ? per_axis(*constant, count, name) : per_axis(argument(sample), count, name);
  for (const double value : values) finite(static_cast<float>(value), name);
  return values;
}

void scale_about_centre(AxisMapping& mapping, double factor) {
  const double growth = (mapping.end - mapping.start) * (factor - 1) / 2;
  mapping.start -= growth;
  mapping.end += growth;
}

}  // namespace

void ResizeGeometry::describe(Schema<ResizeGeometry>& s) {
  using G = ResizeGeometry;
  s.arg(&G::size_, "size",
        "Size of the result along each spatial axis, or one for all. `mode` fills in a zero, and a "
        "negative size mirrors the axis.");
  s.arg(&G::resize_x_, "resize_x", 0, "The width, as in `size`.");
  s.arg(&G::resize_y_, "resize_y", 0, "The height, as in `size`.");
  s.arg(&G::resize_z_, "resize_z", 0, "The depth of a volume, as in `size`.");
  s.arg(&G::resize_shorter_, "resize_shorter", 0,
        "Size of the shortest side; the others keep their proportions.");
  s.arg(&G::resize_longer_, "resize_longer", 0,
        "Size of the longest side; the others keep their proportions.");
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
}

void ResizeGeometry::init(const Node& node) {
  const bool by_axis = resize_x_.given() || resize_y_.given() || resize_z_.given();
  const bool by_side = resize_shorter_.given() || resize_longer_.given();
  require(by_axis + size_.given() + resize_shorter_.given() + resize_longer_.given() == 1,
          "give the size in exactly one way: `size`, `resize_shorter`, `resize_longer`, or any of "
          "`resize_x`, `resize_y` and `resize_z`");
  require(!by_side || !node.has_argument("mode"),
          "`mode` cannot be combined with `resize_shorter` or `resize_longer`");
  require(roi_start_.given() == roi_end_.given(),
          "`roi_start` and `roi_end` must be given together");

  if (mode_name_ == "not_smaller" || resize_shorter_.given()) {
    mode_ = Mode::kNotSmaller;
  } else if (mode_name_ == "not_larger" || resize_longer_.given()) {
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

Mappings ResizeGeometry::map(const Sample& sample, const SpatialAxes& spatial) const {
  Mappings mappings = region(sample, spatial);
  Extents size = requested_size(sample, spatial.count), extent{};
  for (int i = 0; i < spatial.count; i++) extent[i] = std::abs(mappings[i].end - mappings[i].start);
  complete(size, extent, spatial.count);

  for (int i = 0; i < spatial.count; i++) {
    AxisMapping& mapping = mappings[i];
    if (extent[i] == 0) continue;  // an empty axis stays empty
    // In float, as the arguments are, so that noise does not tip a half or hide a whole number.
    const double exact = static_cast<float>(std::abs(size[i]));
    require(exact <= kMaxSize, "a size of {:.6g} pixels is too large; the limit is {}", exact,
            static_cast<int>(kMaxSize));
    mapping.size = std::max<int64_t>(1, std::llround(exact));
    if (size[i] < 0) std::swap(mapping.start, mapping.end);
    if (subpixel_scale_ && exact != static_cast<double>(mapping.size)) {
      scale_about_centre(mapping, std::min(static_cast<double>(mapping.size) / std::abs(size[i]),
                                           kMaxSubpixelGrowth));
    }
  }
  return mappings;
}

Mappings ResizeGeometry::region(const Sample& sample, const SpatialAxes& spatial) const {
  const Shape& shape = sample.input(0).shape;
  Mappings mappings;
  for (int i = 0; i < spatial.count; i++) {
    mappings[i].end = static_cast<double>(shape[spatial.first + i]);
  }
  if (!roi_start_.given()) return mappings;

  const Extents starts = read_per_axis(roi_start_, sample, spatial.count, "roi_start");
  const Extents ends = read_per_axis(roi_end_, sample, spatial.count, "roi_end");
  for (int i = 0; i < spatial.count; i++) {
    const double extent = mappings[i].end, unit = roi_relative_ ? extent : 1;
    if (extent == 0) continue;
    double start = static_cast<float>(starts[i] * unit), end = static_cast<float>(ends[i] * unit);
    require(std::min(start, end) >= -kMaxRegionOverhang &&
                std::max(start, end) <= extent + kMaxRegionOverhang,
            "`roi_start` and `roi_end` give the region from {:.6g} to {:.6g}, which reaches too "
            "far outside an axis of {} pixels",
            start, end, shape[spatial.first + i]);
    if (std::abs(end - start) < kMinRegion) {
      const double centre = (start + end) / 2, half = std::copysign(kMinRegion / 2, end - start);
      start = centre - half;
      end = centre + half;
    }
    mappings[i] = {start, end};
  }
  return mappings;
}

Extents ResizeGeometry::requested_size(const Sample& sample, int count) const {
  if (size_.given()) return read_per_axis(size_, sample, count, "size");
  if (resize_shorter_.given() || resize_longer_.given()) {
    const double side = resize_shorter_.given() ? finite(resize_shorter_(sample), "resize_shorter")
                                                : finite(resize_longer_(sample), "resize_longer");
    return {side, side, side};
  }
  const double x = finite(resize_x_(sample), "resize_x"), y = finite(resize_y_(sample), "resize_y");
  const double z = finite(resize_z_(sample), "resize_z");
  if (count == 3) return {z, y, x};
  require(z == 0, "`resize_z` is {}, but the input has no depth: its layout must have a D", z);
  return {y, x};
}

// Applies the mode and `max_size`, and so fills in the sizes that are not given.
void ResizeGeometry::complete(Extents& size, const Extents& region, int count) const {
  int given = 0;
  double product = 1, least = kInfinity, greatest = 0;  // of the given scales
  for (int i = 0; i < count; i++) {
    if (size[i] == 0 || region[i] == 0) continue;
    const double scale = std::abs(size[i]) / region[i];
    given++;
    product *= scale;
    least = std::min(least, scale);
    greatest = std::max(greatest, scale);
  }
  if (given == 0) {
    size = region;  // a size of zero turns resizing off, `max_size` included
    return;
  }
  const Extents limit = max_size_ ? per_axis(*max_size_, count, "max_size")
                                  : Extents{kInfinity, kInfinity, kInfinity};

  if (mode_ == Mode::kDefault || mode_ == Mode::kStretch) {
    for (int i = 0; i < count; i++) {
      if (size[i] == 0) {
        size[i] = region[i] * (mode_ == Mode::kStretch ? 1 : std::pow(product, 1.0 / given));
      }
      size[i] = std::clamp(size[i], -limit[i], limit[i]);
    }
  } else {
    double scale = mode_ == Mode::kNotLarger ? least : greatest;
    for (int i = 0; i < count; i++) {
      if (region[i] > 0) scale = std::min(scale, limit[i] / region[i]);
    }
    for (int i = 0; i < count; i++) size[i] = region[i] * (size[i] < 0 ? -scale : scale);
  }
}

}  // namespace headrace
