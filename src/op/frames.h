// Sequences: kernels that see one frame at a time, and arguments that vary from frame to frame.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "op/per_sample.h"

namespace headrace {

// One frame of a sequence or, by default, the whole of a sample that is none.
struct Frame {
  int64_t index = 0, count = 1;
  bool in_sequence = false;
};

inline bool is_sequence(const Layout& layout) { return !layout.empty() && layout[0] == 'F'; }

// How many tensors `whole` is when it is split along its first `axes` axes, and one of them.
int64_t count_slices(const View& whole, int axes);
View slice_of(const View& whole, int axes, int64_t index);

// The frame's part of a parameter that fn.per_frame has marked, and else all of it. A single value
// serves every frame. `name` is the argument's or the input's, for errors.
View at_frame(const View& parameter, Frame frame, std::string_view name);

// An argument that is a constant, or a node with a value for each sample or for each frame.
template <class T>
class PerFrame : PerSample<T> {
 public:
  using PerSample<T>::PerSample;
  using PerSample<T>::constant;
  using PerSample<T>::given;
  using PerSample<T>::tensor;

  T operator()(const Sample& sample, Frame frame) const {
    const Tensor* values = tensor(sample);
    if (values == nullptr) return constant().value();
    const std::string_view name = this->name();
    return read_as<T>(at_frame(*values, frame, name), name);
  }
};

// A plan that gives the kernel one job for each slice of the input and of the output. The layouts
// of the jobs' views lose the same axes, so a plane of "FCHW" is "HW".
template <class Params>
struct Slices {
  int axes = 0;                // leading axes, whose extents the input and the output share
  std::vector<Params> frames;  // one for all slices, or one for each index of the first axis
  bool repeats_input = false;  // the input lacks those axes, and each job reads all of it
};

// Calls `plan(Frame)` for each frame of a sample that has this shape and layout, or once if it is
// no sequence. Add one to the result's `axes` to split the frames into planes too.
template <class Plan>
auto plan_frames(const Shape& shape, const Layout& layout, Plan plan) {
  const bool sequence = is_sequence(layout);
  const int64_t count = sequence ? shape[0] : 1;
  Slices<decltype(plan(Frame{}))> slices{sequence ? 1 : 0};
  slices.frames.reserve(count);
  for (int64_t i = 0; i < count; i++) slices.frames.push_back(plan(Frame{i, count, sequence}));
  return slices;
}

}  // namespace headrace
