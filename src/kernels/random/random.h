// Fills tensors with random numbers, the same ones on the CPU and on the GPU.
#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "core/convert.h"
#include "core/random.h"
#include "kernels/common/job.h"

namespace headrace::kernels {

struct Distribution {
  enum Kind { kUniform, kChoice, kBernoulli };

  Kind kind = kUniform;
  float low = 0, high = 0;  // kUniform
  float probability = 0;    // kBernoulli
};

struct RandomParams {
  Distribution distribution;
  std::shared_ptr<const std::vector<float>> choices;  // kChoice; not empty
  Random random;
};

void fill_random(const Job<RandomParams>& job);
void fill_random_batch(GpuQueue& queue, std::span<const Job<RandomParams>> jobs);

// RandomParams in a form that either device can read.
struct RandomElements {
  Distribution distribution;
  std::span<const float> choices;
  Random random;

  template <class T>
  HEADRACE_HOST_DEVICE T at(int64_t index) const {
    Random stream = random.for_element(index);
    switch (distribution.kind) {
      case Distribution::kUniform: return uniform<T>(stream.unit_double());
      case Distribution::kChoice: return convert<T>(choices.data()[stream.below(choices.size())]);
      case Distribution::kBernoulli:
        return convert<T>(stream.unit_double() < distribution.probability);
    }
    return {};
  }

 private:
  template <class T>
  HEADRACE_HOST_DEVICE T uniform(double unit) const {
    const double low = distribution.low, high = distribution.high;
    // Left to the compilers, only one device would fuse this, and their roundings would differ.
    const T value = convert<T>(std::fma(unit, high - low, low));
    // What rounds up to `high` goes to `low`, which has only half a rounding interval of its own.
    if (!std::is_integral_v<T> && convert<double>(value) >= high) return convert<T>(low);
    return value;
  }
};

}  // namespace headrace::kernels
