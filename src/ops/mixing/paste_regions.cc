#include "ops/mixing/paste_regions.h"

#include <cmath>
#include <string>

#include "ops/tensor/out_of_bounds.h"

namespace headrace::arrays {
namespace {

// An argument and its relative form: a (y, x) pair for each region, if either is given.
class RegionPairs {
 public:
  RegionPairs(const PerFrame<std::vector<int>>& absolute,
              const PerFrame<std::vector<float>>& relative, const char* name, const Sample& sample,
              Frame frame, size_t regions)
      : name_(fmt::format("`{}{}`", name, relative.given() ? "_rel" : "")) {
    if (absolute.given()) absolute_ = absolute(sample, frame);
    if (relative.given()) relative_ = relative(sample, frame);
    const size_t values = absolute_.size() + relative_.size();
    require(values == 2 * regions || !(absolute.given() || relative.given()),
            "{} has {} values, but needs two for each of {} regions", name_, values, regions);
  }

  int64_t at(size_t index, int64_t extent, bool rounds_up, int64_t fallback) const {
    if (!absolute_.empty()) return absolute_[index];
    if (relative_.empty()) return fallback;
    const float pixels = relative_[index] * static_cast<float>(extent);
    return to_coordinate(rounds_up ? std::ceil(pixels) : pixels, name_);
  }

 private:
  std::string name_;
  std::vector<int> absolute_;
  std::vector<float> relative_;
};

void require_region_inside(const Box& box, const Shape& shape, size_t region, const char* what) {
  for (int axis = 0; axis < 2; axis++) {
    require(box.start[axis] >= 0 && box.extent[axis] >= 0 &&
                box.start[axis] + box.extent[axis] <= shape[axis],
            "region {}, of {}x{} at ({}, {}), does not fit {} of {}x{}", region, box.extent[0],
            box.extent[1], box.start[0], box.start[1], what, shape[0], shape[1]);
  }
}

}  // namespace

void PasteRegions::describe(Schema<PasteRegions>& s) {
  s.arg(&PasteRegions::in_anchors_, "in_anchors",
        "For each region, the (y, x) at which it starts in its source; by default (0, 0).");
  s.arg(&PasteRegions::in_anchors_rel_, "in_anchors_rel", "The same in fractions of the source.");
  s.arg(&PasteRegions::shapes_, "shapes",
        "For each region, its (height, width); by default it reaches the end of its source.");
  s.arg(&PasteRegions::shapes_rel_, "shapes_rel", "The same in fractions of the source.");
  s.arg(&PasteRegions::out_anchors_, "out_anchors",
        "For each region, the (y, x) at which it starts on the canvas; by default (0, 0).");
  s.arg(&PasteRegions::out_anchors_rel_, "out_anchors_rel", "The same in fractions of the canvas.");
  s.init(&PasteRegions::init);
}

void PasteRegions::init(const Node& node) const {
  for (const std::string name : {"in_anchors", "shapes", "out_anchors"}) {
    if (node.has_argument(name) && node.has_argument(name + "_rel")) {
      fail(ErrorKind::kValue, "give either `{0}` or `{0}_rel`, not both", name);
    }
  }
}

kernels::Collage PasteRegions::plan(const Sample& sample, Frame frame,
                                    std::span<const View> sources, const Shape& canvas) const {
  const size_t count = sources.size();
  const RegionPairs origins(in_anchors_, in_anchors_rel_, "in_anchors", sample, frame, count);
  const RegionPairs extents(shapes_, shapes_rel_, "shapes", sample, frame, count);
  const RegionPairs starts(out_anchors_, out_anchors_rel_, "out_anchors", sample, frame, count);
  kernels::Collage collage;
  for (size_t region = 0; region < count; region++) {
    const Shape& shape = sources[region].shape;
    kernels::Collage::Patch patch{{{0, 0, 0}, shape}, sources[region], {0, 0, 0}};
    for (int axis = 0; axis < 2; axis++) {
      const size_t i = 2 * region + axis;
      patch.origin[axis] = origins.at(i, shape[axis], false, 0);
      patch.box.extent[axis] = extents.at(i, shape[axis], true, shape[axis] - patch.origin[axis]);
      patch.box.start[axis] = starts.at(i, canvas[axis], false, 0);
    }
    require_region_inside({patch.origin, patch.box.extent}, shape, region, "its source");
    require_region_inside(patch.box, canvas, region, "the canvas");
    collage.patches.push_back(patch);
  }
  return collage;
}

}  // namespace headrace::arrays
