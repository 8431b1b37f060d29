// Minimum, median and maximum filters on the CPU.
#include <vector>

#include "kernels/filter/filters.h"
#include "kernels/filter/rows.h"

namespace headrace::kernels::filter {
namespace {

template <class T>
void pick_in(const Job<RankParams>& job) {
  const Window& window = job.params.window;
  const Extents extents = Extents::of(job.in, 2);
  const int padded = padded_length(extents, window.x);
  WindowRows<T> under(job.in, extents, window);
  RowStore<T> store(2, padded);
  T *columns = store[0], *picked = store[1];
  const RowCopier copy(kWorkType<T>, job.out.dtype);

  std::vector<const T*> taps;
  const auto add_taps = [&](const T* row) {
    for (int x = 0; x < window.x.size; x++) taps.push_back(row + x * extents.channels);
  };
  for (int y = 0; y < extents.height; y++) {
    const Rows<T> rows = under.at(0, y);
    taps.clear();
    if (job.params.pick == RankParams::kMedian) {
      for (const T* row : rows) add_taps(row);
      median(taps, extents.row(), picked);
    } else {
      const bool largest = job.params.pick == RankParams::kLargest;
      extreme(rows, largest, padded, columns);
      add_taps(columns);
      extreme(taps, largest, extents.row(), picked);
    }
    copy(picked, job.out.as<std::byte>() + y * extents.row() * size_of(job.out.dtype),
         extents.row());
  }
}

}  // namespace

void rank(const Job<RankParams>& job) {
  if (job.out.shape.volume() == 0) return;
  const bool is_countable =
      job.params.pick != RankParams::kMedian || job.params.window.taps() <= kMaxByteRows;
  job.in.dtype == DType::kUint8&& is_countable ? pick_in<uint8_t>(job) : pick_in<float>(job);
}

}  // namespace headrace::kernels::filter
