#include "kernels/reduce/standardize.h"

#include <algorithm>
#include <array>

#include "core/pool.h"
#include "kernels/copy/convert.h"
#include "kernels/reduce/planes.h"

namespace headrace::kernels {

void standardize(const StandardizeJob& job) {
  if (job.in.shape.volume() == 0) return;
  const Planes planes = Planes::of(job.in.shape, job.params.axes);
  const int64_t size = planes.size(), columns = planes.columns;
  const float* factors = job.params.factors;
  const Array<float> buffer = scratch<float>(planes.results());
  float* shifts = buffer.data();
  for (int64_t i = 0; i < planes.results(); i++) {
    shifts[i] = job.params.shift - double{job.params.means[i]} * factors[i];
  }

  const Converter converter(job.in.dtype, job.out.dtype, true);
  const auto apply = [&](int64_t offset, int64_t count, const Affine& affine) {
    converter(job.in.as<uint8_t>() + offset * size_of(job.in.dtype),
              job.out.as<uint8_t>() + offset * size_of(job.out.dtype), count, affine);
  };
  constexpr int64_t kLine = 1024, kSmallPlane = 32;
  if (columns == 1 && size >= kSmallPlane) {
    return planes.for_each([&](int64_t offset, int64_t first) {
      apply(offset, size, {factors + first, shifts + first});
    });
  }
  if (columns > kLine / 8) {
    return planes.for_each([&](int64_t offset, int64_t first) {
      for (int64_t at = offset; at < offset + size; at += columns) {
        apply(at, columns, {factors + first, shifts + first, true});
      }
    });
  }

  // Short rows are joined into a line, which has a factor and a shift for each element.
  alignas(64) std::array<float, kLine> line_factors, line_shifts;
  const Affine line{line_factors.data(), line_shifts.data(), true};
  const auto spread = [&](int64_t first, int64_t begin, int64_t end) {
    for (int64_t c = 0; c < columns; c++) {
      for (int64_t i = begin + c; i < end; i += columns) {
        line_factors[i] = factors[first + c];
        line_shifts[i] = shifts[first + c];
      }
    }
  };
  if (size < kSmallPlane) {
    int64_t start = 0, filled = 0;
    planes.for_each([&](int64_t offset, int64_t first) {
      if (offset != start + filled || filled + size > kLine) {
        apply(start, filled, line);
        start = offset;
        filled = 0;
      }
      spread(first, filled, filled + size);
      filled += size;
    });
    return apply(start, filled, line);
  }
  const int64_t width = std::min(size, kLine / (8 * columns) * 8 * columns);
  planes.for_each([&](int64_t offset, int64_t first) {
    spread(first, 0, width);
    for (int64_t at = 0; at < size; at += width)
      apply(offset + at, std::min(width, size - at), line);
  });
}

}  // namespace headrace::kernels
