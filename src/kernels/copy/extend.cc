#include "kernels/copy/extend.h"

#include <algorithm>

#include "core/pool.h"
#include "kernels/copy/copy.h"

namespace headrace::kernels {
namespace {

// Fills one index of the axes before `axis`, of which `in` is the `in_bytes` that stand for it.
// Returns the end of what it wrote.
char* extend_from(const Job<ExtendParams>& job, const Cells& cells, int axis, const char* in,
                  int64_t in_bytes, char* out) {
  if (axis == cells.rank) return std::copy_n(in, in_bytes, out);
  const int64_t size = job.in.shape[axis], stride = in_bytes / size;
  const int64_t end = job.params.start[axis] + job.out.shape[axis];
  for (int64_t at = job.params.start[axis]; at < end;) {
    if (axis == cells.rank - 1 && at >= 0 && at < size) {
      const int64_t count = std::min(end, size) - at;
      out = std::copy_n(in + at * stride, count * stride, out);
      at += count;
    } else {
      const char* source = in + inside(at++, size, job.params.border) * stride;
      out = extend_from(job, cells, axis + 1, source, stride, out);
    }
  }
  return out;
}

}  // namespace

void extend(const Job<ExtendParams>& job) {
  const auto& [in, out, params] = job;
  if (out.bytes() == 0) return;
  const bool converts = in.dtype != out.dtype;
  const auto between = scratch<char>(converts ? out.shape.volume() * size_of(in.dtype) : 1);
  const View moved{converts ? between.data() : out.data, out.shape, in.dtype};
  extend_from(job, Cells(job), 0, in.as<const char>(), static_cast<int64_t>(in.bytes()),
              moved.as<char>());
  if (converts) copy({moved, out, CopyParams::identity(out.shape)});
}

}  // namespace headrace::kernels
