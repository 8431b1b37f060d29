// Filters that make each element from its neighbours in the same channel. A job is one signal,
// image or volume, with the channels last if it has any.
#pragma once

#include <span>
#include <vector>

#include "kernels/common/job.h"
#include "kernels/filter/window.h"

namespace headrace::kernels::filter {

// Weights along each axis, in odd numbers and centred. Its border is Border::kMirror.
struct Separable {
  std::vector<float> z{1}, y{1}, x{1};
};

// A correlation in float32, from any type to any type: the sum of `terms` if there are any, and
// else `weights` over `window`.
struct LinearParams {
  int axes = 2;
  std::vector<Separable> terms;
  Window window;
  std::vector<float> weights;  // row-major
};

void linear(const Job<LinearParams>& job);
void linear_batch(GpuQueue& gpu, std::span<const Job<LinearParams>> jobs);

// Picks one of the values under the window, in an image of a type that float32 holds exactly.
struct RankParams {
  enum Pick { kSmallest, kMedian, kLargest };

  Pick pick = kMedian;
  Window window;  // with no constant border; for the median it is centred, odd and clamps
};

void rank(const Job<RankParams>& job);
void rank_batch(GpuQueue& gpu, std::span<const Job<RankParams>> jobs);

}  // namespace headrace::kernels::filter
