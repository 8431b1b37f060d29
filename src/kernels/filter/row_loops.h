// The vector loops of the filters on the CPU. Each makes element i of a row from element i of
// several others, which may be shifted views of the same memory. The output overlaps none of them.
#pragma once

#include <cstdint>
#include <span>

namespace headrace::kernels::filter {

template <class T>
using Rows = std::span<const T* const>;

void weighted_sum(Rows<float> rows, const float* weights, int count, float* out);
void weighted_sum(Rows<float> rows, const float* weights, int count, uint8_t* out);

// The loops below work in whole vectors, so they read and write up to this many bytes too far.
constexpr int kRowSlack = 256;

void extreme(Rows<uint8_t> rows, bool largest, int count, uint8_t* out);
void extreme(Rows<float> rows, bool largest, int count, float* out);

// Of an odd number of rows. Bytes are counted in bytes, so there are at most kMaxByteRows.
constexpr int kMaxByteRows = 255;
void median(Rows<uint8_t> rows, int count, uint8_t* out);
void median(Rows<float> rows, int count, float* out);

}  // namespace headrace::kernels::filter
