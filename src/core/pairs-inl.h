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

// Adds the products of two neighbouring 16-bit lanes to each lane of `sum`.
template <class V32, class V16>
HWY_INLINE V32 add_pairs(V32 sum, V16 values, V16 weights) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::DFromV<V32> d;
  // These must start at zero, since on NEON their lanes are not yet those of `sum`.
  V32 rest = hn::Zero(d);
  const V32 some = hn::ReorderWidenMulAccumulate(d, values, weights, hn::Zero(d), rest);
  return hn::Add(sum, hn::RearrangeToOddPlusEven(some, rest));
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
