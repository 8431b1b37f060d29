#include "ops/image/resize_geometry.h"

#include <algorithm>
#include <cmath>

namespace headrace {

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
  s.include(&G::rules_);
  s.init(&ResizeGeometry::init);
}

void ResizeGeometry::init(const Node& node) {
  const bool by_axis = resize_x_.given() || resize_y_.given() || resize_z_.given();
  const bool by_side = resize_shorter_.given() || resize_longer_.given();
  require(by_axis + size_.given() + resize_shorter_.given() + resize_longer_.given() == 1,
          "give the size in exactly one way: `size`, `resize_shorter`, `resize_longer`, or any of "
          "`resize_x`, `resize_y` and `resize_z`");
  require(!by_side || !node.has_argument("mode"),
          "`mode` cannot be combined with `resize_shorter` or `resize_longer`");
  if (resize_shorter_.given()) rules_.set_mode(ResizeRules::Mode::kNotSmaller);
  if (resize_longer_.given()) rules_.set_mode(ResizeRules::Mode::kNotLarger);
  const auto subpixel = node.spec.arguments.find("subpixel_scale");
  asks_for_subpixels_ = subpixel != node.spec.arguments.end() && std::get<bool>(subpixel->second);
}

Mappings ResizeGeometry::map(const Sample& sample, const SpatialAxes& spatial,
                             bool like_torchvision) const {
  require(!like_torchvision || !asks_for_subpixels_,
          "`match_pillow` cannot be combined with `subpixel_scale`");
  const int count = spatial.count();
  const Mappings region = rules_.region(sample, spatial);
  const AxisValues requested = requested_size(sample, count);
  const bool by_side = (resize_shorter_.given() || resize_longer_.given()) && requested[0] != 0;
  const AxisValues size = like_torchvision && by_side && count == 2
                              ? torchvision_size(requested[0], region)
                              : rules_.complete(requested, region, count);
  return rules_.fit(region, size, count, {.may_change_region = !like_torchvision});
}

AxisValues ResizeGeometry::requested_size(const Sample& sample, int count) const {
  if (size_.given()) return read_per_axis(size_, sample, count, "size");
  if (resize_shorter_.given() || resize_longer_.given()) {
    const double side = resize_shorter_.given()
                            ? finite_argument(resize_shorter_(sample), "resize_shorter")
                            : finite_argument(resize_longer_(sample), "resize_longer");
    return {side, side, side};
  }
  const double x = finite_argument(resize_x_(sample), "resize_x"),
               y = finite_argument(resize_y_(sample), "resize_y");
  const double z = finite_argument(resize_z_(sample), "resize_z");
  if (count == 3) return {z, y, x};
  require(z == 0, "`resize_z` is {}, but the input has no depth: its layout must have a D", z);
  return {y, x};
}

// Each side that follows from another is rounded down, before `max_size` and again after it.
AxisValues ResizeGeometry::torchvision_size(double side, const Mappings& region) const {
  const auto extent = [&](int i) { return std::abs(region[i].end - region[i].start); };
  const int longer = extent(1) > extent(0) ? 1 : 0, shorter = 1 - longer;
  if (extent(shorter) == 0) return {extent(0), extent(1)};
  const int given = resize_shorter_.given() ? shorter : longer;
  AxisValues size{};
  const auto set = [&](int axis, double value, double own, double other) {
    size[axis] = value;
    size[1 - axis] = std::max(std::floor(value * other / own), 1.0);
  };
  set(given, std::abs(side), extent(given), extent(1 - given));
  const AxisValues limit = rules_.max_size(2);
  for (const int axis : {longer, shorter}) {
    if (size[axis] > limit[axis]) set(axis, limit[axis], size[axis], size[1 - axis]);
  }
  return {std::copysign(size[0], side), std::copysign(size[1], side)};
}

}  // namespace headrace
