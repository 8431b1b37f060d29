// Cuts an interleaved byte image into planar patches, through a table for each channel.
#pragma once

#include <span>

#include "core/portable.h"
#include "kernels/color/planes.h"

namespace headrace::kernels {

struct PatchTables {
  LookupEntries entries;  // as in PlaneTables
  int side = 1;           // of a patch, in pixels
  int merge = 1;          // the side of a group whose patches follow each other, in patches
  int repeats = 1;        // of each plane of a patch
};

void look_up_patches(const Job<PatchTables>& job);
void look_up_patches_batch(GpuQueue& gpu, std::span<const Job<PatchTables>> jobs);

// T has the size of an element.
template <class T>
struct PatchesTask {
  const uint8_t* in;
  const T* tables;
  T* out;
  int64_t patches, width, channels, side, merge, repeats;

  static PatchesTask of(const Job<PatchTables>& job, const void* tables) {
    return {job.in.as<const uint8_t>(),
            static_cast<const T*>(tables),
            job.out.as<T>(),
            job.out.shape[0],
            job.in.shape[1],
            job.in.shape[2],
            job.params.side,
            job.params.merge,
            job.params.repeats};
  }

  // The patch's top left pixel.
  HEADRACE_HOST_DEVICE const uint8_t* corner(int64_t patch) const {
    const int64_t group = patch / (merge * merge), member = patch % (merge * merge);
    const int64_t groups_across = width / (side * merge);
    const int64_t row = group / groups_across * merge + member / merge;
    const int64_t column = group % groups_across * merge + member % merge;
    return in + (row * width + column) * side * channels;
  }

  HEADRACE_HOST_DEVICE int64_t items() const { return patches * side * side; }

  HEADRACE_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t area = side * side, patch = item / area, place = item % area;
    const uint8_t* pixel = corner(patch) + (place / side * width + place % side) * channels;
    T* next = out + patch * channels * repeats * area + place;
    for (int64_t c = 0; c < channels; c++) {
      const T value = tables[c * kByteLevels + pixel[c]];
      for (int64_t i = 0; i < repeats; i++, next += area) *next = value;
    }
  }
};

}  // namespace headrace::kernels
