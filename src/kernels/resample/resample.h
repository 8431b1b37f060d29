// Separable resampling, with a strided copy of its result fused in.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "core/image_types.h"
#include "core/shape.h"
#include "core/tensor.h"
#include "kernels/copy/copy.h"

namespace headrace::kernels {

// Pixel i of the whole result is centred on `origin + (i + 0.5) * scale` in the whole source.
// Weights always come from this whole geometry, so narrowing a job changes no value.
struct ResampleAxis {
  bool active = false;  // an inactive axis, such as channels or frames, passes through whole
  double origin = 0, scale = 1;
  Interpolation filter = Interpolation::kLinear;
  bool antialias = false;
  int64_t first_output = 0;  // index in the whole result of the job's first pixel
  int64_t first_input = 0;   // index in the whole source of the input's first pixel

  // Pixels in the whole result, if it is to have Pillow's bytes; else zero. The region is then cut
  // out first, so it must be whole pixels inside the source.
  int64_t pillow_size = 0;
  bool pillow_chooses_order = true;  // of its passes; before Pillow 13, the width came first
};

struct ResampleParams {
  std::array<ResampleAxis, kMaxRank> axes;
  Shape shape;  // of the result
  DType dtype = DType::kNone;
};

struct ResampleJob {
  View in, out;
  ResampleParams params;
  CopyParams finish;  // from the result, rounded to params.dtype, to `out`
};

void resample(const ResampleJob& job);
void resample_batch(GpuQueue& gpu, std::span<const ResampleJob> jobs);

// Throws unless data of type `in` can be resampled to `out`.
void check_resample_types(DType in, DType out);

// Cuts the result down to the non-empty box `wanted`, along the active axes. Returns where the new
// result starts in the old one.
Shape narrow_output(ResampleParams& params, const Box& wanted);

// Returns the box that is read of an input of `shape`, and adjusts `params` to an input of just
// that.
Box narrow_input(ResampleParams& params, const Shape& shape);

}  // namespace headrace::kernels
