// Random copies, and the obvious loop that says what they should give.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <random>
#include <vector>

#include "kernels/copy/copy.h"

namespace headrace::kernels {

struct CopyCase {
  Shape in_shape, out_shape;
  DType in_dtype = DType::kUint8, out_dtype = DType::kUint8;
  CopyParams params;
  std::vector<uint8_t> input;

  CopyJob job(const void* in, void* out) const {
    return {{const_cast<void*>(in), in_shape, in_dtype}, {out, out_shape, out_dtype}, params};
  }
  size_t out_bytes() const { return out_shape.volume() * size_of(out_dtype); }

  std::vector<uint8_t> expected() const;

  // Bit for bit, except that any NaN equals any other.
  testing::AssertionResult gives(const uint8_t* output) const;
};

class CopyCases {
 public:
  explicit CopyCases(uint32_t seed) : random_(seed) {}

  int64_t between(int64_t low, int64_t high);
  DType dtype();
  Shape shape(int rank);

  // Includes the limits of each type, halves, infinities and NaN.
  std::vector<uint8_t> data(const Shape& shape, DType dtype);

  // Crops, steps, permutes and perhaps pads an input of `shape`. Has no data.
  CopyCase geometry(const Shape& shape, bool may_pad);

  // Gives the case scales, shifts or fill values, perhaps by channel.
  void add_values(CopyCase& copy, bool scales);

  CopyCase any(int rank, DType in, DType out, bool scales);

 private:
  std::mt19937_64 random_;
};

}  // namespace headrace::kernels
