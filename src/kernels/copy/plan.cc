#include "kernels/copy/plan.h"

#include <algorithm>
#include <cstring>

#include "core/convert.h"

namespace headrace::kernels {

CopyPlan::CopyPlan(const CopyJob& job) {
  const CopyParams& params = job.params;
  const auto given = std::span(params.axes).first(job.out.rank());
  scales = !params.scale.empty() || !params.shift.empty();
  reads = std::all_of(given.begin(), given.end(), [](auto& axis) { return axis.begin < axis.end; });
  const bool by_channel =
      params.scale.size() > 1 || params.shift.size() > 1 || params.fill.size() > 1;

  const Shape strides = job.in.shape.strides();
  const auto element = static_cast<int64_t>(size_of(job.in.dtype));
  for (const CopyAxis& from : std::span(params.axes).subspan(given.size(), params.dropped)) {
    offset += from.start * strides[from.source] * element;
  }
  for (int i = 0; i < job.out.rank(); i++) {
    PlanAxis axis{job.out.shape[i], 0, 0, 0};
    if (reads) {
      const CopyAxis& from = given[i];
      const int64_t stride = strides[from.source] * element;
      offset += (from.start + from.begin * from.step) * stride;
      axis = {axis.extent, from.begin, from.end, from.step * stride};
    }
    if (axis.extent == 1) continue;

    if (by_channel && i == params.channel_axis) {
      channel_axis = rank;
    } else if (rank > 0 && channel_axis != rank - 1 && !axis.pads() &&
               axes[rank - 1].stride == axis.stride * axis.extent) {
      const PlanAxis& outer = axes[--rank];
      axis = {outer.extent * axis.extent, outer.begin * axis.extent, outer.end * axis.extent,
              axis.stride};
    }
    axes[rank++] = axis;
  }

  for (; rank < 2; rank++) {
    if (rank == 1) axes[1] = axes[0];
    axes[0] = {1, 0, reads ? 1 : 0, 0};
    if (channel_axis >= 0) channel_axis++;
  }
}

ChannelValues channel_values(const CopyParams& params, int64_t channel) {
  const auto pick = [channel](const std::vector<float>& values, float fallback) {
    return values.empty() ? fallback : values[values.size() > 1 ? channel : 0];
  };
  return {pick(params.scale, 1), pick(params.shift, params.scale.empty() ? -0.0f : 0),
          pick(params.fill, 0)};
}

uint64_t fill_bits(float fill, DType dtype) {
  return visit_dtype(dtype, [fill]<class T>(T) {
    const T value = convert<T>(fill);
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    return bits;
  });
}

}  // namespace headrace::kernels
