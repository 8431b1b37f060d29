// A batch: samples of one element type, rank and layout, each with its own shape.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/device.h"
#include "core/gpu.h"
#include "core/pool.h"
#include "core/tensor.h"

namespace headrace {

// A cheap handle, like Tensor: copies share the samples' memory.
struct TensorList {
  Place place;
  DType dtype = DType::kNone;
  int rank = 0;
  Layout layout;
  std::vector<Tensor> samples;

  // Uninitialised samples, back to back in one buffer. `stream` is as for Pool::acquire.
  static TensorList allocate(Pool& pool, std::span<const Shape> shapes, DType dtype, Layout layout,
                             std::optional<gpu::Stream> stream = std::nullopt);

  // Throws if the samples disagree on type, rank, layout or being text.
  static TensorList of(Place place, std::vector<Tensor> samples);

  int size() const { return static_cast<int>(samples.size()); }
  bool is_text() const { return !samples.empty() && samples.front().is_text; }
  size_t bytes() const;
  std::vector<Shape> shapes() const;

  bool is_uniform() const;     // all samples have one shape
  bool is_contiguous() const;  // back to back in one buffer
  bool is_private() const;     // some sample's buffer is
  bool is_dense() const { return is_uniform() && is_contiguous(); }

  // A dense list as one tensor with an outer axis "N", sharing its memory.
  Tensor as_tensor() const;

  // Packs the samples into `to`. If either side is on a GPU, the copy is only queued on `stream`.
  void copy_to(void* to, Place to_place, gpu::Stream stream = nullptr) const;

  // A contiguous copy in the pool's place, ordered as for `copy_to`.
  TensorList clone(Pool& pool, gpu::Stream stream = nullptr) const;

  // Buffer::used_on for every sample.
  void used_on(gpu::Stream stream) const;
};

}  // namespace headrace
