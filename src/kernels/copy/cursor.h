// How a GPU thread finds the input of an output element, and of those that follow it.
#pragma once

#include <cstdint>

#include "kernels/copy/task.h"

namespace headrace::kernels {

class CopyCursor {
 public:
  HEADRACE_HOST_DEVICE CopyCursor(const CopyTask& task, uint32_t index)
      : inner_(task.axes[0]), outer_(task.axes[1]), channel_axis_(task.channel_axis) {
    uint32_t rest = index;
    i_ = inner_.extent.split(rest);
    j_ = outer_.extent.split(rest);
    offset_ = task.origin + i_ * inner_.stride + j_ * outer_.stride;
    HEADRACE_NO_UNROLL
    for (int k = 2; k < task.rank; k++) {
      const TaskAxis& axis = task.axes[k];
      const uint32_t position = axis.extent.split(rest);
      offset_ += position * axis.stride;
      if (!axis.has(position)) plane_inside_ = 0;
      if (k == channel_axis_) plane_channel_ = position;
    }
  }

  // Must not leave the two innermost axes.
  HEADRACE_HOST_DEVICE void advance() {
    offset_ += inner_.stride;
    if (++i_ == inner_.extent.value) {
      offset_ += outer_.stride - inner_.extent.value * inner_.stride;
      i_ = 0;
      j_++;
    }
  }

  // Of the input element, in bytes. It means nothing unless `inside`.
  HEADRACE_HOST_DEVICE int64_t offset() const { return offset_; }

  HEADRACE_HOST_DEVICE bool inside() const {
    return plane_inside_ != 0 && inner_.has(i_) && outer_.has(j_);
  }

  HEADRACE_HOST_DEVICE uint32_t channel() const {
    return channel_axis_ == 0 ? i_ : channel_axis_ == 1 ? j_ : plane_channel_;
  }

  // Whether the next `count` elements differ only in their place along the innermost axis.
  HEADRACE_HOST_DEVICE bool starts_run(uint32_t count) const {
    return channel_axis_ != 0 && inner_.has(i_) && inner_.has(i_ + count - 1);
  }

  // Whether the next `count` elements belong to pixels of at most four channels that differ only in
  // their place along the second axis.
  HEADRACE_HOST_DEVICE bool starts_pixels(uint32_t count) const {
    return inner_.extent.value <= 4 && channel_axis_ != 1 && outer_.has(j_) &&
           outer_.has(j_ + inner_.extent.divide(i_ + count - 1));
  }

 private:
  TaskAxis inner_, outer_;
  int32_t channel_axis_;
  uint32_t i_, j_;  // indices on those two axes
  uint32_t plane_channel_ = 0, plane_inside_ = 1;
  int64_t offset_;
};

}  // namespace headrace::kernels
