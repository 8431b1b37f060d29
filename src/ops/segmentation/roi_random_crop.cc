// ROIRandomCrop: places a window of a fixed size at random, to cover as much of a region as it can.
#include <algorithm>

#include "op/op.h"

namespace headrace {
namespace {

struct RoiRandomCrop {
  PerSample<std::vector<int>> crop_shape, roi_start, roi_end, roi_shape, in_shape;

  static void describe(Schema<RoiRandomCrop>& s) {
    s.doc(
        "Gives the start of a random window that covers as much of a region as it can, as int64. "
        "Along each axis, the smaller of the two lies within the larger.");
    s.random();
    s.input("data",
            "The window stays within the leading axes of its shape. Its values are not read.")
        .on(InputDevice::kAny)
        .optional();
    s.required(&RoiRandomCrop::crop_shape, "crop_shape", "The window's extent along each axis.");
    s.required(&RoiRandomCrop::roi_start, "roi_start", "Where the region starts.");
    s.arg(&RoiRandomCrop::roi_end, "roi_end", "Where the region ends, exclusively.");
    s.arg(&RoiRandomCrop::roi_shape, "roi_shape", "The region's extents, instead of `roi_end`.");
    s.arg(&RoiRandomCrop::in_shape, "in_shape",
          "The window stays within this shape. Without it or an input, it may lie anywhere.");
    s.init(&RoiRandomCrop::init);
  }

  void init(const Node& node) const {
    require(roi_end.given() != roi_shape.given(), "give exactly one of `roi_end` and `roi_shape`");
    require(!in_shape.given() || node.inputs.empty(), "give `in_shape` or an input, not both");
  }

  std::optional<Shape> limits_of(const Sample& sample) const {
    if (sample.num_inputs() > 0) return sample.input(0).shape;
    if (!in_shape.given()) return std::nullopt;
    Shape shape;
    for (const int extent : in_shape(sample)) shape.push_back(extent);
    return shape;
  }

  void run(Sample& sample) const {
    const std::vector<int> window = crop_shape(sample), starts = roi_start(sample);
    const std::vector<int> lasts = (roi_end.given() ? roi_end : roi_shape)(sample);
    const std::optional<Shape> limits = limits_of(sample);
    const int axes = static_cast<int>(window.size());
    require(starts.size() == window.size() && lasts.size() == window.size(),
            "`crop_shape` has {} axes, but `roi_start` has {} and `{}` has {}", axes, starts.size(),
            roi_end.given() ? "roi_end" : "roi_shape", lasts.size());
    if (limits) {
      require(limits->rank() >= axes, "`crop_shape` has {} axes, but the input's shape is {}", axes,
              *limits);
    }

    Random random = sample.random();
    auto* out = sample.allocate_output(0, {axes}, DType::kInt64).as<int64_t>();
    for (int axis = 0; axis < axes; axis++) {
      const int64_t extent = window[axis], start = starts[axis];
      const int64_t end = lasts[axis] + (roi_end.given() ? 0 : start);
      require(extent >= 0, "`crop_shape` is {} along axis {}", extent, axis);
      require(start <= end, "the region runs backwards along axis {}, from {} to {}", axis, start,
              end);
      int64_t first = std::min(start, end - extent), last = std::max(start, end - extent);
      if (limits) {
        const int64_t limit = (*limits)[axis];
        require(extent <= limit, "a window of {} along axis {} does not fit the shape {}", extent,
                axis, *limits);
        require(start >= 0 && end <= limit,
                "the region runs from {} to {} along axis {}, outside the shape {}", start, end,
                axis, *limits);
        first = std::max<int64_t>(first, 0), last = std::min(last, limit - extent);
      }
      out[axis] = first + static_cast<int64_t>(random.below(last - first + 1));
    }
  }
};

const auto registered = register_op<RoiRandomCrop>("ROIRandomCrop");

}  // namespace
}  // namespace headrace
