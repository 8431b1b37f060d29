#include "kernels/color/planes.h"

namespace headrace::kernels {

void look_up_planes(const Job<PlaneTables>& job) {
  visit_size(job.out.dtype, [&]<class T>(T) {
    const auto task = PlanesTask<T>::of(job, job.params.entries->data());
    for (int64_t pixel = 0; pixel < task.pixels; pixel++) task(pixel);
  });
}

}  // namespace headrace::kernels
