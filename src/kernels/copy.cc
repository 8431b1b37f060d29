#include "kernels/copy.h"

#include <cmath>
#include <cstring>

#include "core/convert.h"

namespace headrace::kernels {
namespace {

float pick(const std::vector<float>& values, int64_t channel, float fallback) {
  return values.empty() ? fallback : values[values.size() > 1 ? channel : 0];
}

template <class Out, class In>
void copy_elements(const CopyJob& job) {
  const CopyParams& params = job.params;
  const Shape strides = job.in.shape.strides();
  const bool scales = !params.scale.empty() || !params.shift.empty();
  const int64_t volume = job.out.shape.volume();
  for (int64_t flat = 0; flat < volume; flat++) {
    int64_t rest = flat, offset = 0, channel = 0;
    bool inside = true;
    for (int k = job.out.rank() - 1; k >= 0; k--) {
      const CopyAxis& axis = params.axes[k];
      const int64_t i = rest % job.out.shape[k];
      rest /= job.out.shape[k];
      inside = inside && i >= axis.begin && i < axis.end;
      offset += (axis.start + i * axis.step) * strides[axis.source];
      if (k == params.channel_axis) channel = i;
    }
    Out& out = job.out.as<Out>()[flat];
    if (!inside) {
      out = convert<Out>(pick(params.fill, channel, 0));
    } else if (scales) {
      out = convert<Out>(std::fma(convert<float>(job.in.as<In>()[offset]),
                                  pick(params.scale, channel, 1), pick(params.shift, channel, 0)));
    } else {
      out = convert<Out>(job.in.as<In>()[offset]);
    }
  }
}

}  // namespace

void copy(const CopyJob& job) {
  visit_dtype(job.out.dtype, [&]<class Out>(Out) {
    visit_dtype(job.in.dtype, [&]<class In>(In) { copy_elements<Out, In>(job); });
  });
}

void copy_batch(GpuQueue& /*gpu*/, std::span<const CopyJob> /*jobs*/) {
  fail(ErrorKind::kCuda, "copying on the GPU is not built");
}

}  // namespace headrace::kernels
