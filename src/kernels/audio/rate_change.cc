#include "kernels/audio/rate_change.h"

#include <limits>

#include "core/pool.h"
#include "kernels/copy/convert.h"

namespace headrace::kernels {
namespace {

void rescale(const void* in, DType in_type, void* out, DType out_type, size_t count, double scale,
             double shift) {
  const auto factor = static_cast<float>(scale), term = static_cast<float>(shift);
  Converter(in_type, out_type, true)(static_cast<const uint8_t*>(in), static_cast<uint8_t*>(out),
                                     static_cast<int64_t>(count), {&factor, &term});
}

}  // namespace

AmplitudeRange AmplitudeRange::of(DType dtype) {
  return visit_dtype(dtype, []<class T>(T) -> AmplitudeRange {
    if constexpr (std::is_integral_v<T>) {
      const auto top = static_cast<double>(std::numeric_limits<T>::max());
      return std::is_signed_v<T> ? AmplitudeRange{top, 0} : AmplitudeRange{top / 2, top / 2};
    }
    return {};
  });
}

void change_rate(const RateChangeJob& job) {
  std::span<float> in(job.in.as<float>(), job.in.shape.volume());
  std::span<float> out(job.out.as<float>(), job.out.shape.volume());
  if (out.empty()) return;
  Array<float> widened, unrounded;
  if (job.in.dtype != DType::kFloat32) {
    widened = scratch<float>(in.size());
    in = {widened.data(), in.size()};
    const auto range = AmplitudeRange::of(job.in.dtype);
    rescale(job.in.data, job.in.dtype, in.data(), DType::kFloat32, in.size(), 1 / range.scale,
            -range.middle / range.scale);
  }
  if (job.out.dtype != DType::kFloat32) {
    unrounded = scratch<float>(out.size());
    out = {unrounded.data(), out.size()};
  }
  sinc_resample(in, job.in.rank() == 2 ? static_cast<int>(job.in.shape[1]) : 1, job.params, out);
  if (job.out.dtype == DType::kFloat32) return;
  const auto range = AmplitudeRange::of(job.out.dtype);
  rescale(out.data(), DType::kFloat32, job.out.data, job.out.dtype, out.size(), range.scale,
          range.middle);
}

}  // namespace headrace::kernels
