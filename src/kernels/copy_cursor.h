// How a GPU thread finds the input of consecutive output elements.
#pragma once

#include <cstdint>

#include "kernels/copy_task.h"

namespace headrace::kernels {

// Divides only to get started, and again when it leaves the two innermost axes.
class CopyCursor {
 public:
  HEADRACE_HOST_DEVICE CopyCursor(const CopyTask& task, uint32_t index)
      : task_(task), inner_(task.axes[0]), outer_(task.axes[1]) {
    const uint32_t line = inner_.extent.divide(index);
    plane_ = outer_.extent.divide(line);
    i_ = index - line * inner_.extent.value;
    j_ = line - plane_ * outer_.extent.value;
    enter_plane();
    offset_ += i_ * inner_.stride + j_ * outer_.stride;
  }

  HEADRACE_HOST_DEVICE void advance() {
    const bool wraps = ++i_ == inner_.extent.value;
    offset_ += wraps ? wrap_stride_ : inner_.stride;
    i_ = wraps ? 0 : i_;
    j_ += wraps;
    if (j_ == outer_.extent.value) {
      j_ = 0;
      plane_++;
      enter_plane();
    }
  }

  // Of the input element, in bytes. It means nothing unless `inside`.
  HEADRACE_HOST_DEVICE int64_t offset() const { return offset_; }

  HEADRACE_HOST_DEVICE bool inside() const {
    return plane_inside_ & inner_.has(i_) & outer_.has(j_);
  }

  HEADRACE_HOST_DEVICE uint32_t channel() const {
    return task_.channel_axis == 0 ? i_ : task_.channel_axis == 1 ? j_ : plane_channel_;
  }

  // Whether the next `count` elements are inside, evenly spaced in the input, and of one channel.
  HEADRACE_HOST_DEVICE bool starts_run(uint32_t count) const {
    return inside() & inner_.has(i_ + count - 1) & (task_.channel_axis != 0);
  }

 private:
  HEADRACE_HOST_DEVICE void enter_plane() {
    offset_ = task_.origin;
    plane_inside_ = true;
    uint32_t rest = plane_;
    HEADRACE_NO_UNROLL
    for (int k = 2; k < task_.rank; k++) {
      const TaskAxis& axis = task_.axes[k];
      const uint32_t above = axis.extent.divide(rest), index = rest - above * axis.extent.value;
      offset_ += index * axis.stride;
      plane_inside_ &= axis.has(index);
      if (k == task_.channel_axis) plane_channel_ = index;
      rest = above;
    }
  }

  const CopyTask& task_;
  TaskAxis inner_, outer_;
  int64_t wrap_stride_ = outer_.stride - (inner_.extent.value - 1) * inner_.stride;
  uint32_t i_, j_, plane_;  // indices on the inner axis, the outer one, and all others together
  uint32_t plane_channel_ = 0;
  bool plane_inside_ = true;
  int64_t offset_ = 0;
};

}  // namespace headrace::kernels
