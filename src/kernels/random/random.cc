#include "kernels/random/random.h"

namespace headrace::kernels {

void fill_random(const Job<RandomParams>& job) {
  RandomElements elements{job.params.distribution, {}, job.params.random};
  if (job.params.choices) elements.choices = *job.params.choices;

  const int64_t count = job.out.shape.volume();
  visit_dtype(job.out.dtype, [&]<class T>(T) {
    T* out = job.out.as<T>();
    for (int64_t i = 0; i < count; i++) out[i] = elements.at<T>(i);
  });
}

}  // namespace headrace::kernels
