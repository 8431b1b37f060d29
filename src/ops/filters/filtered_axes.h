// Which axes of a sample a filter runs along, and what else the filter operators share.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "kernels/filter/filters.h"
#include "op/shared_launches.h"

namespace headrace {

// A sample is any frames and planar channels, one to three spatial axes, and perhaps channels.
class FilteredAxes {
 public:
  // Without a layout every axis is spatial.
  FilteredAxes(const Shape& shape, const Layout& layout);

  int count() const { return count_; }
  int first() const { return first_; }
  int64_t extent(int axis) const { return shape_[first_ + axis]; }

  // `values` if it has one for each axis, or else its only value repeated.
  template <class T>
  std::vector<T> for_each_axis(std::vector<T> values, std::string_view name) const {
    if (values.size() == 1) return std::vector<T>(count_, values[0]);
    require(std::ssize(values) == count_,
            "`{}` must have one value, or one for each of the {} spatial axes, got {}", name,
            count_, values.size());
    return values;
  }

  // Throws unless the kernels can hold a window with these extents.
  void check_window(const Shape& extents) const;

  // A job for each plane of each frame, from `plan(Frame)`.
  template <class Plan>
  auto plan_slices(Plan plan) const {
    Slices<decltype(plan(Frame{}))> slices{first_};
    if (shape_.volume() == 0) return decltype(slices){0, decltype(slices.frames)(1)};
    const int64_t frames = frame_axis_ < 0 ? 1 : shape_[frame_axis_];
    const int64_t rounds = frame_axis_ == 1 ? shape_[0] : 1;  // channels come before the frames
    for (int64_t i = 0; i < rounds * frames; i++) {
      slices.frames.push_back(plan(Frame{i % frames, frames, frame_axis_ >= 0}));
    }
    return slices;
  }

 private:
  Shape shape_;
  int first_ = 0, count_ = 0, frame_axis_ = -1;
  int64_t channels_ = 1;  // those after the spatial axes
};

// The weights of a separable filter along spatial axis `axis` of `count`.
std::vector<float>& weights_along(kernels::filter::Separable& term, int axis, int count);

// The `dtype` argument of the linear filters.
struct FilterOutput {
  std::optional<DType> dtype;

  static void describe(Schema<FilterOutput>& s);
  void declare(Sample& sample, const Shape& shape) const;
};

template <class Op>
Registered register_linear_filter(const char* name) {
  return register_sharing_op<Op>(name, kernels::filter::linear,
                                 HEADRACE_IF_CUDA(kernels::filter::linear_batch));
}

}  // namespace headrace
