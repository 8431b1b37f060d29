#include "kernels/color/patches.h"

#include <algorithm>

namespace headrace::kernels {
namespace {

// Writes in order, since the output is many times as large as the input.
template <class T>
void write_patches(const PatchesTask<T> task) {
  const int64_t area = task.side * task.side;
  T* next = task.out;
  for (int64_t patch = 0; patch < task.patches; patch++) {
    const uint8_t* corner = task.corner(patch);
    for (int64_t c = 0; c < task.channels; c++) {
      const T* table = task.tables + c * kByteLevels;
      const T* plane = next;
      for (int64_t y = 0; y < task.side; y++) {
        const uint8_t* row = corner + y * task.width * task.channels + c;
        for (int64_t x = 0; x < task.side; x++) *next++ = table[row[x * task.channels]];
      }
      for (int64_t i = 1; i < task.repeats; i++) next = std::copy_n(plane, area, next);
    }
  }
}

}  // namespace

void look_up_patches(const Job<PatchTables>& job) {
  visit_entry_size(job.out.dtype, [&]<class T>(T) {
    write_patches(PatchesTask<T>::of(job, job.params.entries->data()));
  });
}

}  // namespace headrace::kernels
