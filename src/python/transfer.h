// Copies and stream ordering for the data that enters and leaves Python. None of it needs the GIL.
//
// A tensor that the user's code can see is complete on every stream. Only one that is on its way
// to `feed` may still be in the making, on the stream that goes with it.
#pragma once

#include <cstddef>

#include "core/tensor_list.h"

namespace headrace::python {

struct PlacedTensor : Tensor {
  Place place;
};

// Someone else's array. Strides count elements, and may be zero or negative.
struct StridedArray {
  void* data = nullptr;
  Shape shape, strides;
  DType dtype = DType::kNone;
  Place place;

  bool is_packed() const;
};

// A packed copy, complete on return. On a GPU, the array is read after what `producer` has queued.
PlacedTensor pack(const StridedArray& array, gpu::Stream producer);

// A contiguous copy, complete on return, in host memory or where the batch is.
TensorList clone(const TensorList& batch, bool to_host);

// Packs the samples at `to`. If a GPU takes part, the copy is queued on `stream`, which need not
// outlive the call.
void copy_out(const TensorList& batch, void* to, Place to_place, gpu::Stream stream, bool wait);

// Makes `consumer` wait for what `producer` has queued.
void order_streams(int gpu_id, gpu::Stream producer, gpu::Stream consumer);

// Sleeps until the stream is done.
void wait_for_stream(int gpu_id, gpu::Stream stream);

}  // namespace headrace::python
