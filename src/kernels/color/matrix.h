// Multiplies each pixel or point by a matrix and adds an offset. Both devices give the same bits.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/common/job.h"

namespace headrace::kernels {

// A point is `inputs` consecutive elements, whatever the shape. Each result starts as its offset
// and takes one fma for each input, in float32.
struct PointMatrix {
  static constexpr int kMostDimensions = 6;

  int outputs = 1, inputs = 1;
  float weights[kMostDimensions][kMostDimensions] = {};  // a row for each output
  float offsets[kMostDimensions] = {};
};

// The types whose values float32 holds, and int32.
constexpr bool suits_point_matrix(DType dtype) {
  return dtype == DType::kInt32 || dtype == DType::kFloat32 ||
         (is_element_type(dtype) && dtype != DType::kBool && size_of(dtype) <= 2);
}

void apply_matrix(const Job<PointMatrix>& job);
void apply_matrix_batch(GpuQueue& gpu, std::span<const Job<PointMatrix>> jobs);

// A float from 0 to 255, plus this, has its nearest integer in its lowest byte. Setting the float's
// last bit first sends halves up, and changes nothing else.
constexpr float kByteRounder = 0x1p23f;

}  // namespace headrace::kernels
