#include "kernels/audio/preemphasis.h"

#include <algorithm>
#include <array>

#include "kernels/audio/signal_loops.h"
#include "kernels/copy/convert.h"

namespace headrace::kernels {

void preemphasize(const PreemphasisJob& job) {
  const int64_t count = job.in.shape.volume();
  if (count == 0) return;
  const float coefficient = job.params.coefficient;
  const Converter widen(job.in.dtype, DType::kFloat32, false);
  const Converter narrow(DType::kFloat32, job.out.dtype, false);
  const auto read = [&](int64_t first, int64_t length, float* to) {
    widen(job.in.as<uint8_t>() + first * size_of(job.in.dtype), reinterpret_cast<uint8_t*>(to),
          length, {});
  };

  // Floats go through the buffer only for the first vector, which holds the border.
  constexpr int64_t kPart = 1024, kVector = 16;
  const bool is_direct = job.in.dtype == DType::kFloat32 && job.out.dtype == DType::kFloat32;
  const int64_t converted = is_direct ? std::min(count, kVector) : count;
  std::array<float, kPart + 1> values;
  std::array<float, kPart> results;
  values[0] = 0;
  if (job.params.before_first >= 0) read(job.params.before_first, 1, values.data());
  for (int64_t done = 0, part = 0; done < converted; done += part) {
    part = std::min(converted - done, kPart);
    read(done, part, &values[1]);
    preemphasis_loop(&values[1], results.data(), part, coefficient);
    narrow(reinterpret_cast<uint8_t*>(results.data()),
           job.out.as<uint8_t>() + done * size_of(job.out.dtype), part, {});
    values[0] = values[part];
  }
  if (converted == count) return;
  preemphasis_loop(job.in.as<float>() + converted, job.out.as<float>() + converted,
                   count - converted, coefficient);
}

}  // namespace headrace::kernels
