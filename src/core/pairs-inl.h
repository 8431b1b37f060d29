// Sums of products of neighbouring 16-bit lanes. Included once per target.
#if defined(HEADRACE_CORE_PAIRS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADRACE_CORE_PAIRS_INL_H
#undef HEADRACE_CORE_PAIRS_INL_H
#else
#define HEADRACE_CORE_PAIRS_INL_H
#endif

#include <hwy/highway.h>

#if HEADRACE_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Each 32-bit lane sums the products of the two 16-bit lanes in its place.
class PairSums {
  using D32 = hn::ScalableTag<int32_t>;
  using V32 = hn::Vec<D32>;
  using V16 = hn::Vec<hn::Repartition<int16_t, D32>>;

 public:
  HWY_INLINE explicit PairSums(V32 start) : some_(start), rest_(hn::Zero(D32())) {
    if constexpr (HWY_ARCH_ARM_A64) {  // each product has a lane of its own until the total
      some_ = hn::InterleaveLower(D32(), start, rest_);
      rest_ = hn::InterleaveUpper(D32(), start, rest_);
    }
  }

  HWY_INLINE void add(V16 values, V16 weights) {
    some_ = hn::ReorderWidenMulAccumulate(D32(), values, weights, some_, rest_);
  }

  HWY_INLINE V32 total() const { return hn::RearrangeToOddPlusEven(some_, rest_); }

 private:
  V32 some_, rest_;
};

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
