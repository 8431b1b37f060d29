// One-hot encoding on the CPU: fills a stretch of the output, and marks it while it is in cache.
#include "kernels/arrays/one_hot.h"

#include <algorithm>
#include <array>

#include "kernels/arrays/pieces.h"

namespace headrace::kernels {
namespace {

constexpr int64_t kMaxClassNumbers = 2048, kStretchBytes = 16384, kMinStretchColumns = 256;

template <class Word>
void mark_classes(const uint32_t* numbers, int64_t rows, int64_t columns,
                  const OneHotParams& params, void* stretch) {
  const auto on = static_cast<Word>(params.on);
  const auto classes = static_cast<uint32_t>(params.classes);
  const int64_t inner = params.inner;
  auto* out = static_cast<Word*>(stretch);
  if (inner == 1) {
    for (int64_t row = 0; row < rows; row++, out += classes) {
      if (numbers[row] < classes) out[numbers[row]] = on;
    }
    return;
  }
  for (int64_t row = 0; row < rows; row++, out += classes * inner, numbers += columns) {
    for (int64_t column = 0; column < columns; column++) {
      if (numbers[column] < classes) out[numbers[column] * inner + column] = on;
    }
  }
}

}  // namespace

void one_hot(const Job<OneHotParams>& job) {
  if (job.out.shape.volume() == 0) return;
  const OneHotParams& params = job.params;
  const auto size = static_cast<int64_t>(size_of(job.out.dtype));
  const int64_t inner = params.inner, outer = job.in.shape.volume() / inner;
  const auto mark = size == 1   ? mark_classes<uint8_t>
                    : size == 2 ? mark_classes<uint16_t>
                    : size == 4 ? mark_classes<uint32_t>
                                : mark_classes<uint64_t>;

  // A stretch has whole rows of the input, or else part of one.
  const int64_t fitting = std::min(kStretchBytes / (params.classes * size), kMaxClassNumbers);
  const int64_t max_columns = std::max(fitting, kMinStretchColumns);
  const int64_t max_rows = std::max<int64_t>(fitting / inner, 1);
  std::array<uint32_t, kMaxClassNumbers> numbers;
  for (int64_t row = 0; row < outer; row += max_rows) {
    for (int64_t column = 0; column < inner; column += max_columns) {
      const int64_t rows = std::min(max_rows, outer - row);
      const int64_t columns = std::min(max_columns, inner - column);
      visit_dtype(job.in.dtype, [&]<class T>(T) {
        const T* in = job.in.as<const T>() + row * inner + column;
        std::transform(in, in + rows * columns, numbers.begin(),
                       [](T x) { return class_number(x); });
      });
      BytePiece stretch{
          .to = job.out.as<uint8_t>() + (row * params.classes * inner + column) * size,
          .from = reinterpret_cast<const uint8_t*>(&params.off),
          .row_bytes = columns * size,
          .period = size};
      if (columns == inner) {
        stretch.row_bytes *= rows * params.classes;
      } else {
        stretch.rows = {params.classes, inner * size, 0};
      }
      write_piece(stretch);
      mark(numbers.data(), rows, columns, params, stretch.to);
    }
  }
}

}  // namespace headrace::kernels
