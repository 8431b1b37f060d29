#include "kernels/reduce/reduce.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/convert.h"
#include "core/pool.h"
#include "kernels/reduce/fold_rows.h"
#include "kernels/reduce/planes.h"

namespace headrace::kernels {
namespace {

template <class In, Fold kFold, class Total>
void fold_plainly(const ReduceJob& job, const Planes& planes, Total* totals) {
  const int64_t rows = planes.rows, columns = planes.columns;
  const auto fold = [&](Total total, In value, int64_t result) {
    const Total centre = kFold == Fold::kSquares ? job.params.centre(result) : 0;
    if constexpr (std::is_integral_v<Total>) return merge_totals<Total>(kFold, total, value);
    return fold_in(kFold, total, convert<Total>(value), centre);
  };
  planes.for_each([&](int64_t offset, int64_t first) {
    const In* in = job.in.as<const In>() + offset;
    if (columns == 1) {
      Total total = totals[first];
      for (int64_t r = 0; r < rows; r++) total = fold(total, in[r], first);
      totals[first] = total;
      return;
    }
    for (int64_t r = 0; r < rows; r++) {
      for (int64_t i = first; i < first + columns; i++) totals[i] = fold(totals[i], *in++, i);
    }
  });
}

template <class Total>
void fold_any_type(const ReduceJob& job, const Planes& planes, Total* totals) {
  const Fold fold = job.params.fold;
  visit_dtype(job.in.dtype, [&]<class In>(In) {
    constexpr bool kIsDouble = std::is_same_v<Total, double>;
    if constexpr (kIsDouble || std::is_same_v<In, Total>) {
      if (fold == Fold::kMin) fold_plainly<In, Fold::kMin>(job, planes, totals);
      if (fold == Fold::kMax) fold_plainly<In, Fold::kMax>(job, planes, totals);
    }
    if constexpr (kIsDouble) {
      if (fold == Fold::kSquares) fold_plainly<In, Fold::kSquares>(job, planes, totals);
    }
    if constexpr (kIsDouble ||
                  (std::is_unsigned_v<Total> && std::is_integral_v<In> && sizeof(In) >= 4)) {
      if (fold == Fold::kSum) fold_plainly<In, Fold::kSum>(job, planes, totals);
    }
  });
}

constexpr int64_t kWidestVector = 16, kWideRow = 64;

void fold_wide_rows(const ReduceJob& job, const Planes& planes, FoldRows loop, double* totals) {
  const int64_t count = job.params.fold == Fold::kSquares ? planes.results() : 0;
  const Array<float> centres = scratch<float>(count);
  for (int64_t i = 0; i < count; i++) centres[i] = job.params.centre(i);
  planes.for_each([&](int64_t offset, int64_t first) {
    loop(job.in.as<uint8_t>() + offset * size_of(job.in.dtype), planes.rows, planes.columns,
         count > 0 ? &centres[first] : nullptr, totals + first);
  });
}

// Joins rows until they fill whole vectors.
void fold_narrow_rows(const ReduceJob& job, const Planes& planes, FoldRows loop, double* totals) {
  const Fold fold = job.params.fold;
  const int64_t columns = planes.columns, width = std::lcm(columns, kWidestVector);
  const int64_t rows = planes.size() / width, rest = planes.size() % width;
  const size_t element = size_of(job.in.dtype);
  alignas(64) std::array<float, kWideRow * kWidestVector> centres;
  alignas(64) std::array<double, kWideRow * kWidestVector> joined;
  planes.for_each([&](int64_t offset, int64_t first) {
    for (int64_t c = 0; c < columns; c++) {
      const float centre = job.params.centre(first + c);
      for (int64_t i = c; i < width; i += columns) centres[i] = centre;
    }
    std::fill_n(joined.data(), width, empty_total<double>(fold));
    const uint8_t* in = job.in.as<uint8_t>() + offset * element;
    loop(in, rows, width, centres.data(), joined.data());
    loop(in + rows * width * element, 1, rest, centres.data(), joined.data());
    for (int64_t c = 0; c < columns; c++) {
      double total = totals[first + c];
      for (int64_t i = c; i < width; i += columns) total = merge_totals(fold, total, joined[i]);
      totals[first + c] = total;
    }
  });
}

template <class Total>
void write_results(const Total* totals, int64_t count, Ending ending, const View& out) {
  visit_dtype(out.dtype, [&]<class Out>(Out) {
    Out* results = out.as<Out>();
    if constexpr (std::is_integral_v<Out>) {
      if (std::is_integral_v<Total> || ending.kind == Ending::kWrapped) {
        for (int64_t i = 0; i < count; i++) results[i] = static_cast<int64_t>(totals[i]);
        return;
      }
    }
    if constexpr (std::is_same_v<Total, double>) {
      for (int64_t i = 0; i < count; i++) results[i] = convert<Out>(ending(totals[i]));
    }
  });
}

}  // namespace

void reduce(const ReduceJob& job) {
  const Planes planes = Planes::of(job.in.shape, job.params.axes);
  if (planes.results() == 0) return;
  visit_total(job, [&]<class Total>(Total) {
    const Array<Total> totals = scratch<Total>(planes.results());
    std::fill_n(totals.data(), planes.results(), empty_total<Total>(job.params.fold));
    if constexpr (std::is_same_v<Total, double>) {
      const FoldRows loop = find_fold_rows(job.in.dtype, job.params.fold);
      if (loop == nullptr || planes.size() < kWideRow) {
        fold_any_type(job, planes, totals.data());
      } else if (planes.columns >= kWideRow) {
        fold_wide_rows(job, planes, loop, totals.data());
      } else {
        fold_narrow_rows(job, planes, loop, totals.data());
      }
    } else {
      fold_any_type(job, planes, totals.data());
    }
    write_results(totals.data(), planes.results(), job.params.ending, job.out);
  });
}

}  // namespace headrace::kernels
