// Turns an interleaved byte image into planes, through a table for each channel.
#pragma once

#include <span>

#include "core/portable.h"
#include "kernels/color/lookup.h"

namespace headrace::kernels {

// Its entries are kByteLevels elements of the output's type for each channel, and are the same for
// all jobs of a batch.
struct PlaneTables {
  LookupEntries entries;
};

void look_up_planes(const Job<PlaneTables>& job);
void look_up_planes_batch(GpuQueue& gpu, std::span<const Job<PlaneTables>> jobs);

// T has the size of an element.
template <class T>
struct PlanesTask {
  const uint8_t* in;
  const T* tables;
  T* out;
  int64_t pixels;
  int channels;

  static PlanesTask of(const Job<PlaneTables>& job, const void* tables) {
    const Shape& shape = job.in.shape;
    return {job.in.as<const uint8_t>(), static_cast<const T*>(tables), job.out.as<T>(),
            shape[0] * shape[1], static_cast<int>(shape[2])};
  }

  HEADRACE_HOST_DEVICE int64_t items() const { return pixels; }

  HEADRACE_HOST_DEVICE void operator()(int64_t pixel) const {
    if (channels == 3) {
      const uint8_t r = in[3 * pixel], g = in[3 * pixel + 1], b = in[3 * pixel + 2];
      const T first = tables[r], second = tables[kByteLevels + g],
              third = tables[2 * kByteLevels + b];
      out[pixel] = first, out[pixels + pixel] = second, out[2 * pixels + pixel] = third;
      return;
    }
    for (int c = 0; c < channels; c++) {
      out[c * pixels + pixel] = tables[c * kByteLevels + in[pixel * channels + c]];
    }
  }
};

}  // namespace headrace::kernels
