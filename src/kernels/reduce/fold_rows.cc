#include "kernels/reduce/fold_rows.h"

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/reduce/fold_rows.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::HWY_NAMESPACE {
namespace {

#if HEADRACE_HAS_VECTORS

// `total` must not be NaN for min and max.
template <Fold kFold, class V>
HWY_INLINE V merge_vectors(V total, V other) {
  if constexpr (kFold == Fold::kMin) return hn::IfThenElse(hn::Lt(other, total), other, total);
  if constexpr (kFold == Fold::kMax) return hn::IfThenElse(hn::Gt(other, total), other, total);
  return hn::Add(total, other);
}

// Adding in pairs is exact for small integers, and for a constant, whose variance is then 0.
template <Fold kFold, int kRows, class In>
HWY_INLINE hn::Vec<Floats> fold_tree(const In* in, int64_t stride, hn::Vec<Floats> centre) {
  if constexpr (kRows > 1) {
    return merge_vectors<kFold>(
        fold_tree<kFold, kRows / 2>(in, stride, centre),
        fold_tree<kFold, kRows / 2>(in + kRows / 2 * stride, stride, centre));
  } else if constexpr (kFold == Fold::kSquares) {
    const auto distance = hn::Sub(load(in), centre);
    return hn::Mul(distance, distance);
  } else if constexpr (kFold != Fold::kSum && std::is_same_v<In, float>) {
    return merge_vectors<kFold>(hn::Set(Floats(), empty_total<float>(kFold)), load(in));
  } else {
    return load(in);
  }
}

template <Fold kFold, int kRows, class In>
HWY_INLINE void fold_band(const In* in, int64_t columns, const float* centres, double* totals) {
  const hn::Repartition<double, Floats> doubles;
  const hn::Half<Floats> half;
  const auto lanes = static_cast<int64_t>(hn::Lanes(Floats()));
  int64_t c = 0;
  for (; c + lanes <= columns; c += lanes) {
    const auto centre =
        kFold == Fold::kSquares ? hn::LoadU(Floats(), centres + c) : hn::Zero(Floats());
    const auto band = fold_tree<kFold, kRows>(in + c, columns, centre);
    double *low = totals + c, *high = low + lanes / 2;
    const auto lower = hn::PromoteTo(doubles, hn::LowerHalf(half, band));
    const auto upper = hn::PromoteTo(doubles, hn::UpperHalf(half, band));
    hn::StoreU(merge_vectors<kFold>(hn::LoadU(doubles, low), lower), doubles, low);
    hn::StoreU(merge_vectors<kFold>(hn::LoadU(doubles, high), upper), doubles, high);
  }
  for (; c < columns; c++) {
    const float centre = kFold == Fold::kSquares ? centres[c] : 0;
    for (int r = 0; r < kRows; r++) {
      totals[c] = fold_in<double>(kFold, totals[c], in[r * columns + c], centre);
    }
  }
}

template <class In, Fold kFold>
void fold_rows(const void* data, int64_t rows, int64_t columns, const float* centres,
               double* totals) {
  constexpr int kBand = 8;
  const In* in = static_cast<const In*>(data);
  int64_t r = 0;
  for (; r + kBand <= rows; r += kBand) {
    fold_band<kFold, kBand>(in + r * columns, columns, centres, totals);
  }
  for (; r < rows; r++) fold_band<kFold, 1>(in + r * columns, columns, centres, totals);
}

template <class In>
constexpr FoldRows kFoldsOf[] = {fold_rows<In, Fold::kSum>, fold_rows<In, Fold::kSquares>,
                                 fold_rows<In, Fold::kMin>, fold_rows<In, Fold::kMax>};

FoldRows choose_fold_rows(DType in, Fold fold) {
  switch (in) {
    case DType::kUint8: return kFoldsOf<uint8_t>[static_cast<int>(fold)];
    case DType::kInt16: return kFoldsOf<int16_t>[static_cast<int>(fold)];
    case DType::kFloat32: return kFoldsOf<float>[static_cast<int>(fold)];
    default: return nullptr;
  }
}

#else

FoldRows choose_fold_rows(DType /*in*/, Fold /*fold*/) { return nullptr; }

#endif

}  // namespace
}  // namespace headrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels {

HWY_EXPORT(choose_fold_rows);

FoldRows find_fold_rows(DType in, Fold fold) {
  return HWY_DYNAMIC_DISPATCH(choose_fold_rows)(in, fold);
}

}  // namespace headrace::kernels
#endif
