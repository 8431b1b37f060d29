// The part of a copy on the CPU that changes the values and the type of consecutive elements.
#pragma once

#include <cstdint>

#include "core/dtype.h"

namespace headrace::kernels {

struct Affine {
  // Changes no float: adding +0 would turn -0 into +0.
  static constexpr float kOne = 1, kZero = -0.0f;

  const float *scale = &kOne, *shift = &kZero;
  bool per_element = false;  // else the first values hold for all
};

// `in` and `out` must not overlap.
using ConvertLoop = void (*)(const void* in, void* out, int64_t count, const Affine& affine);

// The vector loop that goes from `in` through an fma in float to `out`; null if this CPU has none
// for these types.
ConvertLoop find_vector_loop(DType in, DType out);

class Converter {
 public:
  // Unless it `scales`, it must be given the default Affine.
  Converter(DType in, DType out, bool scales);

  void operator()(const uint8_t* in, uint8_t* out, int64_t count, Affine affine) const;

 private:
  ConvertLoop first_ = nullptr, second_ = nullptr;  // if there are two, they meet in float
  size_t in_size_, out_size_;
};

}  // namespace headrace::kernels
