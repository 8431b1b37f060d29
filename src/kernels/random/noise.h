// Noise for whole tensors. The CPU and the GPU draw the same numbers, to rounding.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/common/job.h"

namespace headrace::kernels::noise {

// In each of these, `stream` is 64 random bits that stand for all of the sample's draws.

struct NormalParams {
  uint64_t stream = 0;
  float mean = 0, stddev = 1;
  bool adds_input = false;  // which then has the output's shape and type; else it is not read
};

void normal(const Job<NormalParams>& job);
void normal_batch(GpuQueue& gpu, std::span<const Job<NormalParams>> jobs);

// out = factor * Poisson(in / factor), or the input if `factor` is 0.
struct ShotParams {
  uint64_t stream = 0;
  float factor = 0;
};

void shot(const Job<ShotParams>& job);
void shot_batch(GpuQueue& gpu, std::span<const Job<ShotParams>> jobs);

// Each pixel draws 32 bits. It turns to salt if they are below `salt_below`, or else to pepper if
// they are below `noise_below`.
struct SaltAndPepperParams {
  uint64_t stream = 0;
  uint64_t salt_below = 0, noise_below = 0;
  uint64_t salt = 0, pepper = 0;  // the bits of an element, in the low bytes
  int64_t channels = 1, channel_stride = 1;
};

void salt_and_pepper(const Job<SaltAndPepperParams>& job);
void salt_and_pepper_batch(GpuQueue& gpu, std::span<const Job<SaltAndPepperParams>> jobs);

}  // namespace headrace::kernels::noise
