#include "kernels/audio/decibels.h"

#include "kernels/audio/signal_loops.h"
#include "kernels/reduce/reduce.h"

namespace headrace::kernels {

void to_decibels(const DecibelJob& job) {
  float reference = job.params.reference;
  if (reference == 0) {
    reduce({job.in, {&reference, {}, DType::kFloat32}, {Fold::kMax, ~0u}});
    reference = DecibelParams::reference_for(reference);
  }
  decibels_loop(job.in.as<const float>(), job.out.as<float>(), job.in.shape.volume(), job.params,
                reference);
}

}  // namespace headrace::kernels
