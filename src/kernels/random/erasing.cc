#include "kernels/random/erasing.h"

#include <cstring>

namespace headrace::kernels {

void erase_boxes(const Job<ErasingParams>& job) {
  if (job.in.bytes() > 0) std::memcpy(job.out.data, job.in.data, job.in.bytes());
  visit_erasable(job.out.dtype, [&]<class T>(T) {
    for (const ErasedBox& box : job.params.boxes) {
      const auto task = ErasingTask<T>::of(job, box);
      for (int64_t item = 0; item < task.items(); item++) task(item);
    }
  });
}

}  // namespace headrace::kernels
