// Small square windows on images of bytes whose rows are aligned words. A thread takes a column
// of words, and every size is a constant, so that little but the arithmetic is left. The terms come
// in the order of the general kernels, which give the same results.
#pragma once

#include <cstdint>

#include "kernels/filter/run.cuh"

namespace headrace::kernels::filter {

constexpr int kWordThreads = 128;

// The threads at each end of a block that only read.
__host__ __device__ constexpr int halo_words(int size, int channels) {
  return divide_up(size / 2 * channels, 4);
}

template <int kSize, int kChannels>
class WordColumn {
 public:
  static constexpr int kHalo = halo_words(kSize, kChannels), kRows = kRun + kSize - 1;

  // A thread's word and its halos, of which `tap` picks one.
  struct Neighbours {
    __device__ void read(const float4* own) {
      HEADRACE_UNROLL
      for (int i = 0; i <= 2 * kHalo; i++) {
        const float4 four = own[i - kHalo];
        float* to = values + 4 * i;
        to[0] = four.x, to[1] = four.y, to[2] = four.z, to[3] = four.w;
      }
    }
    __device__ float tap(int byte, int dx) const {
      return values[4 * kHalo + byte + (dx - kSize / 2) * kChannels];
    }

    float values[4 * (2 * kHalo + 1)];
  };

  __device__ WordColumn(const Pass& pass, unsigned block)
      : pass_(pass),
        tile_(Tile::of(pass, block)),
        row_(pass.source.row()),
        element_(tile_.left + 4 * (static_cast<int>(threadIdx.x) - kHalo)) {}

  __device__ bool reads() const { return element_ < row_ + 4 * kHalo; }
  __device__ bool writes() const {
    return threadIdx.x >= kHalo && threadIdx.x < kWordThreads - kHalo && element_ < row_;
  }
  __device__ int rows_to_write() const { return pass_.target.height - tile_.top; }
  __device__ int words_in_row() const { return row_ / 4; }

  __device__ uint32_t* first_output() const {
    const int first = tile_.z * pass_.target.plane() + tile_.top * row_ + element_;
    return static_cast<uint32_t*>(pass_.out) + first / 4;
  }

  __device__ __forceinline__ void read(uint32_t (&words)[kRows]) const {
    const uint8_t* plane = static_cast<const uint8_t*>(pass_.in) + tile_.z * pass_.source.plane();
    const auto* row_starts = reinterpret_cast<const int4*>(pass_.row_starts + tile_.top);
    unsigned starts[kRows + 3];
    HEADRACE_UNROLL
    for (int i = 0; i < kRows; i += 4) {
      const int4 four = __ldg(row_starts + i / 4);
      starts[i] = four.x, starts[i + 1] = four.y, starts[i + 2] = four.z, starts[i + 3] = four.w;
    }
    if (element_ >= 0 && element_ < row_) {
      HEADRACE_UNROLL
      for (int i = 0; i < kRows; i++) {
        words[i] = __ldg(reinterpret_cast<const uint32_t*>(plane + element_ + starts[i]));
      }
      return;
    }
    HEADRACE_UNROLL
    for (uint32_t& word : words) word = 0;
    HEADRACE_NO_UNROLL
    for (int byte = 0; byte < 4; byte++) {
      const int shifted = element_ + byte + 4 * kHalo * kChannels;  // not negative
      const int x =
          inside(shifted / kChannels - 4 * kHalo, pass_.source.width, pass_.window.border);
      const uint8_t* column = plane + x * kChannels + shifted % kChannels;
      HEADRACE_UNROLL
      for (int i = 0; i < kRows; i++) words[i] |= uint32_t{__ldg(column + starts[i])} << 8 * byte;
    }
  }

 private:
  const Pass& pass_;
  Tile tile_;
  int row_, element_;
};

__device__ __forceinline__ float level_in(uint32_t word, int byte) {
  return static_cast<uint8_t>(word >> 8 * byte);
}

template <class Value>
__device__ __forceinline__ float4 four_of(Value value) {
  return {value(0), value(1), value(2), value(3)};
}

__device__ __forceinline__ uint32_t word_of(float4 values) {
  return nearest_level(values.x) + (nearest_level(values.y) << 8) +
         (nearest_level(values.z) << 16) + (nearest_level(values.w) << 24);
}

template <int kSize, class Tap>
__device__ __forceinline__ float weighted_sum(const float (&weights)[kSize], Tap tap) {
  float sum = 0;
  HEADRACE_UNROLL
  for (int k = 0; k < kSize; k++) sum = std::fma(weights[k], tap(k), sum);
  return sum;
}

template <int kSize, int kChannels>
__global__ void __launch_bounds__(kWordThreads, 6) filter_words_separably(TaskGrid<Pass> grid) {
  using Column = WordColumn<kSize, kChannels>;
  __shared__ float4 rows[kRun][kWordThreads];
  const auto share = grid.mine();
  const Column column(share.task, share.block);
  const float* all_weights = share.task.weights;
  float weights[kSize];

  if (column.reads()) {
    uint32_t words[Column::kRows];
    column.read(words);
    HEADRACE_UNROLL
    for (int k = 0; k < kSize; k++) weights[k] = __ldg(all_weights + k);
    HEADRACE_UNROLL
    for (int i = 0; i < kRun; i++) {
      rows[i][threadIdx.x] = four_of([&](int byte) {
        return weighted_sum(weights, [&](int dy) { return level_in(words[i + dy], byte); });
      });
    }
  }
  __syncthreads();
  if (!column.writes()) return;

  HEADRACE_UNROLL
  for (int k = 0; k < kSize; k++) weights[k] = __ldg(all_weights + whole_groups(kSize) + k);
  uint32_t* out = column.first_output();
  const int count = std::min(column.rows_to_write(), int{kRun});
#pragma unroll 2
  for (int i = 0; i < count; i++, out += column.words_in_row()) {
    typename Column::Neighbours near;
    near.read(&rows[i][threadIdx.x]);
    *out = word_of(four_of([&](int byte) {
      return weighted_sum(weights, [&](int dx) { return near.tap(byte, dx); });
    }));
  }
}

template <class Combine, int kChannels>
__global__ void __launch_bounds__(kWordThreads, 6) filter_words_3x3(TaskGrid<Pass> grid) {
  using Column = WordColumn<3, kChannels>;
  __shared__ float4 rows[Column::kRows][kWordThreads];
  const auto share = grid.mine();
  const Column column(share.task, share.block);

  if (column.reads()) {
    uint32_t words[Column::kRows];
    column.read(words);
    HEADRACE_UNROLL
    for (int i = 0; i < Column::kRows; i++) {
      rows[i][threadIdx.x] = four_of([&](int byte) { return level_in(words[i], byte); });
    }
  }
  __syncthreads();
  if (!column.writes()) return;

  float weights[9] = {};
  if constexpr (Combine::kIsWeighted) {
    HEADRACE_UNROLL
    for (int k = 0; k < 9; k++) weights[k] = __ldg(share.task.weights + k / 3 * kTapGroup + k % 3);
  }
  uint32_t* out = column.first_output();
  const int count = std::min(column.rows_to_write(), int{kRun});
  typename Column::Neighbours near[3];  // which take the rows in turn
  near[0].read(&rows[0][threadIdx.x]);
  near[1].read(&rows[1][threadIdx.x]);
  HEADRACE_NO_UNROLL
  for (int first = 0;; first += 3) {
    HEADRACE_UNROLL
    for (int i = 0; i < 3; i++, out += column.words_in_row()) {
      if (first + i == count) return;
      near[(i + 2) % 3].read(&rows[first + i + 2][threadIdx.x]);
      *out = word_of(four_of([&](int byte) {
        float value = Combine::kStart;
        HEADRACE_UNROLL
        for (int k = 0; k < 9; k++) {
          value = Combine()(value, weights[k], near[(i + k) % 3].tap(byte, k / 3));
        }
        return value;
      }));
    }
  }
}

template <int kChannels>
PassKernel small_window_kernel(Pass::Kind kind, int size) {
  if (kind == Pass::kSeparable && size == 3) return filter_words_separably<3, kChannels>;
  if (kind == Pass::kSeparable && size == 5) return filter_words_separably<5, kChannels>;
  if (kind == Pass::kSeparable && size == 7) return filter_words_separably<7, kChannels>;
  if (size != 3) return nullptr;
  if (kind == Pass::kSum) return filter_words_3x3<AddWeighted, kChannels>;
  if (kind == Pass::kSmallest) return filter_words_3x3<KeepExtreme<false>, kChannels>;
  if (kind == Pass::kLargest) return filter_words_3x3<KeepExtreme<true>, kChannels>;
  return nullptr;
}

// For a pass that reads bytes. Null if none of these kernels suits it.
inline PassKernel small_window_kernel(Pass::Kind kind, const Pass& pass) {
  const Window& window = pass.window;
  const auto ends = reinterpret_cast<uintptr_t>(pass.in) | reinterpret_cast<uintptr_t>(pass.out);
  const bool is_in_words = pass.writes_bytes && pass.addend == nullptr &&
                           (ends | pass.source.row()) % 4 == 0 &&
                           pass.source.width == pass.target.width;
  const bool is_square = window.z.size == 1 && window.x == Reach::centred(window.y.size);
  if (!is_in_words || !is_square || window.border == Border::kConstant) return nullptr;
  if (pass.source.channels == 1) return small_window_kernel<1>(kind, window.x.size);
  return pass.source.channels == 3 ? small_window_kernel<3>(kind, window.x.size) : nullptr;
}

}  // namespace headrace::kernels::filter
