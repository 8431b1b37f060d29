// Reasoning about copies without touching their data.
#include <algorithm>

#include "core/error.h"
#include "kernels/copy/copy.h"

namespace headrace::kernels {
namespace {

// Values for each input index along `axis`, as values for each of its `extent` output indices.
std::vector<float> follow(const std::vector<float>& values, const CopyAxis& axis, int64_t extent) {
  if (values.size() <= 1) return values;
  std::vector<float> result(extent);
  for (int64_t i = axis.begin; i < axis.end; i++) result[i] = values[axis.start + i * axis.step];
  return result;
}

}  // namespace

CopyParams CopyParams::identity(const Shape& shape) {
  CopyParams params;
  for (int axis = 0; axis < shape.rank(); axis++) params.axes[axis] = {axis, 0, 1, 0, shape[axis]};
  return params;
}

bool is_identity(const CopyJob& job) {
  const CopyParams& params = job.params;
  if (job.in.dtype != job.out.dtype || !params.scale.empty() || !params.shift.empty() ||
      job.in.shape.volume() != job.out.shape.volume()) {
    return false;
  }
  const Shape in_strides = job.in.shape.strides(), out_strides = job.out.shape.strides();
  for (int i = 0; i < job.out.rank(); i++) {
    const CopyAxis& axis = params.axes[i];
    const int64_t extent = job.out.shape[i];
    if (axis.begin > 0 || axis.end < extent || axis.start != 0) return false;
    if (extent > 1 && axis.step * in_strides[axis.source] != out_strides[i]) return false;
  }
  return true;
}

CopyParams compose(const CopyParams& first, const CopyParams& second, const Shape& shape) {
  CopyParams result = second;
  if (!first.scale.empty() || !first.shift.empty()) {
    result.scale = first.scale;
    result.shift = first.shift;
  }
  const bool by_channel = first.scale.size() > 1 || first.shift.size() > 1;
  const int middle_rank = shape.rank() + second.dropped;
  std::copy_n(first.axes.begin() + middle_rank, first.dropped, result.axes.begin() + middle_rank);
  result.dropped += first.dropped;
  for (int i = 0; i < middle_rank; i++) {
    const CopyAxis& outer = second.axes[i];
    const CopyAxis& inner = first.axes[outer.source];
    result.axes[i] = {inner.source, inner.start + outer.start * inner.step, inner.step * outer.step,
                      outer.begin, outer.end};
    if (!by_channel || outer.source != first.channel_axis) continue;
    if (i >= shape.rank()) {
      result.scale = follow(first.scale, outer, 1);
      result.shift = follow(first.shift, outer, 1);
    } else {
      if (second.fill.size() > 1 && second.channel_axis != i) {
        fail(ErrorKind::kInternal, "cannot merge copies that differ in their channel axis");
      }
      result.channel_axis = i;
      result.scale = follow(first.scale, outer, shape[i]);
      result.shift = follow(first.shift, outer, shape[i]);
    }
  }
  return result;
}

Box source_region(const CopyParams& params, int rank) {
  const Shape zeros = Shape::filled(rank, 0);
  Box box{zeros, zeros};
  for (const CopyAxis& axis : std::span(params.axes).first(rank)) {
    if (axis.begin >= axis.end) return {zeros, zeros};
    const int64_t first = axis.start + axis.begin * axis.step;
    const int64_t last = axis.start + (axis.end - 1) * axis.step;
    box.start[axis.source] = std::min(first, last);
    box.extent[axis.source] = std::abs(last - first) + 1;
  }
  return box;
}

void rebase(CopyParams& params, const Shape& origin) {
  for (CopyAxis& axis : std::span(params.axes).first(origin.rank())) {
    axis.start -= origin[axis.source];
  }
}

}  // namespace headrace::kernels
