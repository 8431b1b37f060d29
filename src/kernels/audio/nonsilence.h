// Finds the first and the last moment at which the energy of a trailing window reaches a threshold.
// The energy is known exactly between chunks of the signal, and bounded inside them, so only a few
// chunks are walked element by element.
#pragma once

#include <cstdint>
#include <span>

#include "core/portable.h"
#include "kernels/common/job.h"

namespace headrace::kernels {

struct NonsilenceParams {
  int window = 1;
  double ratio = 1;           // of the threshold to the reference
  double reference = 0;       // a mean square; 0 stands for the signal's highest
  int32_t* length = nullptr;  // the second result; the first, the start, goes to the job's output
};

// The input has fewer than 2^31 elements, of any type.
using NonsilenceJob = Job<NonsilenceParams>;

void find_nonsilence(const NonsilenceJob& job);
void find_nonsilence_batch(GpuQueue& gpu, std::span<const NonsilenceJob> jobs);

constexpr int kEnergyChunk = 32;

struct ChunkEnergy {
  double before;    // of the window that ends just before the chunk
  double entering;  // of the chunk's own elements

  HEADRACE_HOST_DEVICE double bound() const { return before + entering; }
};

// Calls `visit(i, energy of the window that ends at i)` for each element of a chunk.
template <class Read, class Visit>
HEADRACE_HOST_DEVICE void walk_chunk(int64_t chunk, double energy, int64_t size, int window,
                                     Read read, Visit visit) {
  HEADRACE_NO_UNROLL
  for (int64_t i = chunk * kEnergyChunk; i < (chunk + 1) * kEnergyChunk && i < size; i++) {
    const double entering = read(i), leaving = i >= window ? read(i - window) : 0;
    energy += entering * entering - leaving * leaving;
    visit(static_cast<int>(i), energy);
  }
}

// Lowered a little, because sums in another order differ in their last bits.
HEADRACE_HOST_DEVICE double silence_threshold(const NonsilenceParams& params, double highest) {
  const double reference = params.reference > 0 ? params.reference * params.window : highest;
  return reference * params.ratio * (1 - 1e-12);
}

// `last` is negative if all is silent. The audio may begin anywhere in the first loud window.
HEADRACE_HOST_DEVICE void write_region(int first, int last, int window, int32_t* start,
                                       int32_t* length) {
  const int begin = last < 0 || first < window ? 0 : first - window + 1;
  *start = begin;
  *length = last + 1 - begin;
}

}  // namespace headrace::kernels
