#include "kernels/color/patches.h"

#include <algorithm>

namespace headrace::kernels {
namespace {

// Finishes one patch at a time, so that its repeats are copied from the cache.
template <class T>
void write_patches(const PatchesTask<T> task) {
  constexpr int64_t kPerCacheLine = 64 / sizeof(T);
  const int64_t area = task.side * task.side, pitch = task.repeats * area;
  const int64_t per_row = task.channels * task.repeats * task.side;
  for (int64_t patch = 0; patch < task.patches; patch++) {
    T* out = task.out + patch * task.channels * pitch;
    PlanesTask<T> row{task.corner(patch), task.tables, out, pitch, static_cast<int>(task.channels)};
    // Writing to planes in turn defeats the hardware's prefetcher, which more than doubles the
    // time.
    const T* ahead = patch + 1 < task.patches ? out + task.channels * pitch : out;
    for (int64_t y = 0; y < task.side; y++, ahead += per_row) {
      for (int64_t i = 0; i < per_row; i += kPerCacheLine) __builtin_prefetch(ahead + i, 1);
      for (int64_t x = 0; x < task.side; x++) row(x);
      row.in += task.width * task.channels;
      row.out += task.side;
    }
    for (int64_t c = 0; c < task.channels; c++, out += pitch) {
      for (int64_t i = 1; i < task.repeats; i++) std::copy_n(out, area, out + i * area);
    }
  }
}

}  // namespace

void look_up_patches(const Job<PatchTables>& job) {
  visit_size(job.out.dtype, [&]<class T>(T) {
    write_patches(PatchesTask<T>::of(job, job.params.entries->data()));
  });
}

}  // namespace headrace::kernels
