// A ResampleJob in the two simple forms that the kernels of both devices take.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "kernels/resample/filter.h"
#include "kernels/resample/resample.h"

namespace headrace::kernels::resampling {

// Any job, without its `finish`: data of shape planes x filtered axes x channels. The axes are
// filtered in float, outermost first.
struct Plan {
  int64_t planes = 1, channels = 1;
  int num_axes = 0;  // two or more
  std::array<AxisFilter, kMaxRank> axes;
  DType in_dtype = DType::kNone, out_dtype = DType::kNone;

  // Elements from one input or output index of `axis` to the next; axis -1 is the planes.
  int64_t in_stride(int axis) const;
  int64_t out_stride(int axis) const;

  // Elements from the start of `axis` to the first index that is read.
  int64_t span_offset(int axis) const;

  // The pass along `axis` makes this many elements for each output index: only the part of the
  // next axis that is read.
  int64_t slice_size(int axis) const;
};

// For a job whose result is not empty.
Plan make_plan(const ResampleJob& job);

// The fast path: 8-bit images of 1, 3 or 4 channels, in integers. Rows are blended first, into
// 16 bits, then columns. Each rounded level then becomes fma(level, scale, shift) of type `dtype`.
struct ImageJob {
  static constexpr int kMaxChannels = 4;
  static constexpr int kMaxTaps = 256;  // beyond this, integer weights get too coarse
  static constexpr int kBlendBits = 6;  // fractional bits between the passes
  static constexpr int kFirstShift = kWeightBits - kBlendBits;
  static constexpr int kSecondShift = kWeightBits + kBlendBits;
  static constexpr int kFirstRounding = 1 << (kFirstShift - 1);
  static constexpr int kSecondRounding = 1 << (kSecondShift - 1);

  const uint8_t* in = nullptr;
  void* out = nullptr;
  AxisFilter y, x;
  int64_t planes = 1;
  int channels = 1;
  int out_channels = 1;  // four where three are padded; the last then has a scale of zero
  bool planar = false;   // CHW rather than HWC
  bool converts = false;
  DType dtype = DType::kUint8;  // or float16, or float32
  float scale[kMaxChannels] = {1, 1, 1, 1}, shift[kMaxChannels] = {};
};

// The plan as an ImageJob that writes the plain result, if it is one. `out` is left to set.
// Narrowing a job never changes the answer, so it never changes the arithmetic.
std::optional<ImageJob> as_image_job(const Plan& plan, const View& in);

// Makes `image` write the job's final output. If it cannot, returns false and changes nothing.
bool fuse_finish(ImageJob& image, const ResampleJob& job);

// The whole job as one ImageJob, if it can be and is not empty.
std::optional<ImageJob> as_finished_image_job(const ResampleJob& job);

// The copy that finishes the job, from a result at `data`.
CopyJob finishing_copy(const ResampleJob& job, void* data);

// One sample, on the CPU.
void resample_image(const ImageJob& job);
void resample_image_plainly(const ImageJob& job);  // the same bytes, without SIMD
void resample_any(const Plan& plan, const void* in, void* out);

}  // namespace headrace::kernels::resampling
