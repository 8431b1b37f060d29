// Eight floats that belong to eight signals. They are the compiler's vectors, not Highway's, so
// that arithmetic written for one GPU thread serves them too. Call this code from a HWY_FLATTEN
// function of a Highway target, and it is compiled for that target.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

namespace headrace::kernels {

constexpr int kLanes = 8;
using Lanes = float __attribute__((vector_size(kLanes * sizeof(float))));

// Vectors pass by reference, because how they pass by value depends on the target.
inline void load_lanes(const float* from, Lanes& to) { std::memcpy(&to, from, sizeof to); }
inline void store_lanes(const Lanes& from, float* to) { std::memcpy(to, &from, sizeof from); }

inline void transpose_lanes(Lanes (&m)[kLanes]) {
  Lanes pairs[kLanes], quads[kLanes];
#pragma GCC unroll 4
  for (int i = 0; i < kLanes; i += 2) {
    pairs[i] = __builtin_shufflevector(m[i], m[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
    pairs[i + 1] = __builtin_shufflevector(m[i], m[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
  }
#pragma GCC unroll 4
  for (int i = 0; i < kLanes; i += 2) {
    const Lanes &a = pairs[i / 4 * 4 + i / 2 % 2], &b = (&a)[2];
    quads[i] = __builtin_shufflevector(a, b, 0, 1, 8, 9, 4, 5, 12, 13);
    quads[i + 1] = __builtin_shufflevector(a, b, 2, 3, 10, 11, 6, 7, 14, 15);
  }
#pragma GCC unroll 4
  for (int i = 0; i < kLanes / 2; i++) {
    m[i] = __builtin_shufflevector(quads[i], quads[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
    m[i + 4] = __builtin_shufflevector(quads[i], quads[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
  }
}

// Calls `take(i, lanes)` with `rows[lane][i * stride]` for each i below `count`.
template <class Take>
void read_across(const std::array<const float*, kLanes>& rows, int64_t stride, int64_t count,
                 Take take) {
  int64_t i = 0;
  for (; stride == 1 && i + kLanes <= count; i += kLanes) {
    Lanes block[kLanes];
#pragma GCC unroll 8
    for (int lane = 0; lane < kLanes; lane++) load_lanes(rows[lane] + i, block[lane]);
    transpose_lanes(block);
#pragma GCC unroll 8
    for (int k = 0; k < kLanes; k++) take(i + k, block[k]);
  }
  for (; i < count; i++) {
    Lanes values{};
#pragma GCC unroll 8
    for (int lane = 0; lane < kLanes; lane++) values[lane] = rows[lane][i * stride];
    take(i, values);
  }
}

// The reverse. Lanes may share a row if they hold the same values.
inline void write_across(const Lanes* values, int64_t count, const std::array<float*, kLanes>& rows,
                         int64_t stride) {
  int64_t i = 0;
  for (; stride == 1 && i + kLanes <= count; i += kLanes) {
    Lanes block[kLanes];
#pragma GCC unroll 8
    for (int k = 0; k < kLanes; k++) block[k] = values[i + k];
    transpose_lanes(block);
#pragma GCC unroll 8
    for (int lane = 0; lane < kLanes; lane++) store_lanes(block[lane], rows[lane] + i);
  }
  for (; i < count; i++) {
    for (int lane = 0; lane < kLanes; lane++) rows[lane][i * stride] = values[i][lane];
  }
}

}  // namespace headrace::kernels
