#include "kernels/color/matrix.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/copy/convert.h"

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/color/matrix.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::HWY_NAMESPACE {
namespace {

#if HEADRACE_HAS_VECTORS

template <int kCount, class D>
HWY_INLINE void load_points(D d, const hn::TFromD<D>* in, hn::Vec<D>* to) {
  if constexpr (kCount == 1) to[0] = hn::LoadU(d, in);
  if constexpr (kCount == 2) hn::LoadInterleaved2(d, in, to[0], to[1]);
  if constexpr (kCount == 3) hn::LoadInterleaved3(d, in, to[0], to[1], to[2]);
}

template <int kCount, class D>
HWY_INLINE void store_points(D d, const hn::Vec<D>* from, hn::TFromD<D>* out) {
  if constexpr (kCount == 1) hn::StoreU(from[0], d, out);
  if constexpr (kCount == 2) hn::StoreInterleaved2(from[0], from[1], d, out);
  if constexpr (kCount == 3) hn::StoreInterleaved3(from[0], from[1], from[2], d, out);
}

template <int kInputs>
HWY_INLINE hn::Vec<Floats> row_times(const PointMatrix& matrix, int row, const hn::Vec<Floats>* x) {
  auto sum = hn::Set(Floats(), matrix.offsets[row]);
  HWY_UNROLL(3)
  for (int c = 0; c < kInputs; c++) {
    sum = hn::MulAdd(x[c], hn::Set(Floats(), matrix.weights[row][c]), sum);
  }
  return sum;
}

// Works on byte `kByte` of each word, so that nothing moves between lanes.
template <int kInputs, int kOutputs, int kByte, class Bytes>
HWY_INLINE void multiply_bytes(const PointMatrix& matrix, const Bytes* in, Bytes* out) {
  const Floats d;
  const Ints ints;
  const hn::DFromV<Bytes> bytes;
  const auto low_byte = hn::Set(ints, 255);
  hn::Vec<Floats> x[kInputs];
  HWY_UNROLL(3)
  for (int c = 0; c < kInputs; c++) {
    x[c] = hn::ConvertTo(d, hn::And(hn::ShiftRight<8 * kByte>(hn::BitCast(ints, in[c])), low_byte));
  }
  HWY_UNROLL(3)
  for (int row = 0; row < kOutputs; row++) {
    const auto sum = row_times<kInputs>(matrix, row, x);
    // NaN takes the floor too. It is above zero, whose next float is subnormal and slow.
    const auto floor = hn::Set(d, 0.25f);
    const auto level = hn::IfThenElse(hn::Gt(sum, floor), hn::Min(sum, hn::Set(d, 255)), floor);
    const auto nudged = hn::Or(level, hn::BitCast(d, hn::Set(ints, 1)));
    auto word = hn::BitCast(ints, hn::Add(nudged, hn::Set(d, kByteRounder)));
    word = kByte == 0 ? hn::And(word, low_byte) : hn::ShiftLeft<8 * kByte>(word);
    out[row] = kByte == 0 ? hn::BitCast(bytes, word) : hn::Or(out[row], hn::BitCast(bytes, word));
  }
}

// `matrix` is a copy, which the stores cannot alias. False if there is less than a vector to do.
template <class T, int kInputs, int kOutputs>
bool multiply_vectors(PointMatrix matrix, const T* in, T* out, int64_t points) {
  const hn::ScalableTag<T> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  if (matrix.inputs != kInputs || matrix.outputs != kOutputs || points < lanes) return false;
  for (int64_t next = 0; next < points; next += lanes) {
    const int64_t i = std::min(next, points - lanes);  // the last overlaps the one before it
    hn::Vec<decltype(d)> x[kInputs], y[kOutputs];
    load_points<kInputs>(d, in + kInputs * i, x);
    if constexpr (std::is_same_v<T, float>) {
      HWY_UNROLL(3)
      for (int row = 0; row < kOutputs; row++) y[row] = row_times<kInputs>(matrix, row, x);
    } else {
      multiply_bytes<kInputs, kOutputs, 0>(matrix, x, y);
      multiply_bytes<kInputs, kOutputs, 1>(matrix, x, y);
      multiply_bytes<kInputs, kOutputs, 2>(matrix, x, y);
      multiply_bytes<kInputs, kOutputs, 3>(matrix, x, y);
    }
    store_points<kOutputs>(d, y, out + kOutputs * i);
  }
  return true;
}

// For a matrix that only rearranges channels into three, as from RGB to BGR.
bool pick_channels(const PointMatrix& matrix, const uint8_t* in, uint8_t* out, int64_t points) {
  const int64_t inputs = matrix.inputs;
  if (matrix.outputs != 3 || inputs > 3) return false;
  constexpr int kPoints = 5;  // that fit a vector; its last byte is overwritten by the next
  alignas(16) uint8_t picks[16] = {};
  for (int row = 0; row < 3; row++) {
    const float *first = matrix.weights[row], *end = first + inputs,
                *one = std::find(first, end, 1.0f);
    if (one == end || std::count(first, end, 0.0f) != inputs - 1 || matrix.offsets[row] != 0)
      return false;
    for (int i = 0; i < kPoints; i++) picks[3 * i + row] = i * inputs + (one - first);
  }
  const hn::Full128<uint8_t> d;
  const auto indices = hn::Load(d, picks);
  int64_t i = 0;
  HWY_UNROLL(4)
  for (; i < points - 16; i += kPoints) {
    hn::StoreU(hn::TableLookupBytes(hn::LoadU(d, in + inputs * i), indices), d, out + 3 * i);
  }
  for (; i < points; i++) {
    for (int row = 0; row < 3; row++) out[3 * i + row] = in[inputs * i + picks[row]];
  }
  return true;
}

#else

bool pick_channels(const PointMatrix& /*matrix*/, const uint8_t* /*in*/, uint8_t* /*out*/,
                   int64_t /*points*/) {
  return false;
}

template <class T, int kInputs, int kOutputs>
bool multiply_vectors(const PointMatrix& /*matrix*/, const T* /*in*/, T* /*out*/,
                      int64_t /*points*/) {
  return false;
}

#endif

bool try_matrix_on_bytes(const PointMatrix& matrix, const uint8_t* in, uint8_t* out,
                         int64_t points) {
  return pick_channels(matrix, in, out, points) ||
         multiply_vectors<uint8_t, 1, 1>(matrix, in, out, points) ||
         multiply_vectors<uint8_t, 3, 3>(matrix, in, out, points) ||
         multiply_vectors<uint8_t, 3, 1>(matrix, in, out, points) ||
         multiply_vectors<uint8_t, 1, 3>(matrix, in, out, points);
}

void matrix_on_floats(const PointMatrix& matrix, const float* in, float* out, int64_t points) {
  if (multiply_vectors<float, 1, 1>(matrix, in, out, points) ||
      multiply_vectors<float, 2, 2>(matrix, in, out, points) ||
      multiply_vectors<float, 3, 3>(matrix, in, out, points)) {
    return;
  }
  for (int64_t i = 0; i < points; i++, in += matrix.inputs) {
    for (int row = 0; row < matrix.outputs; row++) {
      float sum = matrix.offsets[row];
      for (int c = 0; c < matrix.inputs; c++) sum = std::fma(in[c], matrix.weights[row][c], sum);
      *out++ = sum;
    }
  }
}

}  // namespace
}  // namespace headrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels {

HWY_EXPORT(try_matrix_on_bytes);
HWY_EXPORT(matrix_on_floats);

void apply_matrix(const Job<PointMatrix>& job) {
  const PointMatrix& matrix = job.params;
  const int64_t points = job.in.shape.volume() / matrix.inputs;
  if (points == 0) return;
  const auto* in = job.in.as<const uint8_t>();
  auto* out = job.out.as<uint8_t>();
  if (job.in.dtype == DType::kUint8 && job.out.dtype == DType::kUint8 &&
      HWY_DYNAMIC_DISPATCH(try_matrix_on_bytes)(matrix, in, out, points)) {
    return;
  }

  // Other types pass through float, in pieces that stay in the nearest cache.
  constexpr int64_t kPiece = 512;
  alignas(64) std::array<float, kPiece * PointMatrix::kMostDimensions> before, after;
  const bool widens = job.in.dtype != DType::kFloat32, narrows = job.out.dtype != DType::kFloat32;
  const Converter widen(job.in.dtype, DType::kFloat32, false);
  const Converter narrow(DType::kFloat32, job.out.dtype, false);
  for (int64_t done = 0; done < points; done += kPiece) {
    const int64_t count = std::min(kPiece, points - done);
    if (widens) widen(in, reinterpret_cast<uint8_t*>(before.data()), count * matrix.inputs, {});
    HWY_DYNAMIC_DISPATCH(matrix_on_floats)
    (matrix, widens ? before.data() : reinterpret_cast<const float*>(in),
     narrows ? after.data() : reinterpret_cast<float*>(out), count);
    if (narrows) narrow(reinterpret_cast<uint8_t*>(after.data()), out, count * matrix.outputs, {});
    in += count * matrix.inputs * size_of(job.in.dtype);
    out += count * matrix.outputs * size_of(job.out.dtype);
  }
}

}  // namespace headrace::kernels
#endif
