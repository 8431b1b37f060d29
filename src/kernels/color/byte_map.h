// Applies a formula to each byte of an image. Its result depends only on the byte's level and
// channel, so it is worked out once for each of those, and then looked up.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "kernels/arithmetic/function.h"
#include "kernels/common/job.h"

namespace headrace::kernels {

constexpr int kMostMapSteps = 24, kMostMapChannels = 4;

// Gives a number for each channel, exactly as the operator that it stands for would.
struct MapStep {
  enum Kind : uint8_t {
    kLevel,
    kGiven,  // by the job, in the order of these steps
    kFunction,
    kCast,
    kSumOfChannels,
    // The rest are of the image's channel.
    kMin,
    kMax,
    kMean,
    kEqualized,
  };

  Kind kind = kLevel;
  DType dtype = DType::kNone;
  arithmetic::Signature signature;
  uint8_t operands[arithmetic::kMaxOperands] = {};  // earlier steps
};

// Steps may have only such types, and only functions that are not costly.
constexpr bool is_map_type(DType dtype) {
  return dtype == DType::kBool || dtype == DType::kUint8 || dtype == DType::kInt32 ||
         dtype == DType::kFloat32;
}

using MapValue = std::array<double, kMostMapChannels>;  // holds each of those types exactly

struct ByteMapJob {
  const uint8_t* in;
  uint8_t* out;
  uint32_t pixels;  // at least one, and at most 2^30 bytes of them
  int channels;     // interleaved

  // In GPU memory. The last step gives uint8.
  const MapStep* steps;
  const MapValue* given;
  int num_steps;
  bool needs_histogram;
};

// One launch, whatever the formulas, and two more if large images need their histograms.
void map_bytes_batch(GpuQueue& gpu, std::span<const ByteMapJob> jobs);

}  // namespace headrace::kernels
