// Vectors of floats, loaded from and stored to the types of up to 32 bits that images come in.
// Include this after <hwy/highway.h>; it is compiled once for each target.
#if defined(HEADRACE_KERNELS_FLOATS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADRACE_KERNELS_FLOATS_INL_H
#undef HEADRACE_KERNELS_FLOATS_INL_H
#else
#define HEADRACE_KERNELS_FLOATS_INL_H
#endif

#include <hwy/highway.h>

#include <limits>
#include <type_traits>

#include "core/half.h"

#if HEADRACE_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
using Halves = hn::Rebind<hwy::float16_t, Floats>;

template <class T>
constexpr bool kHasVectors = (sizeof(T) <= 2 && !std::is_same_v<T, bool>) ||
                             std::is_same_v<T, float> || std::is_same_v<T, int32_t>;

// These two give exactly what core/convert.h gives.
template <class In>
HWY_INLINE hn::Vec<Floats> load(const In* in) {
  if constexpr (std::is_same_v<In, float>) {
    return hn::LoadU(Floats(), in);
  } else if constexpr (std::is_same_v<In, Half>) {
    const auto bits = hn::LoadU(hn::Rebind<uint16_t, Floats>(), &in->bits);
    return hn::PromoteTo(Floats(), hn::BitCast(Halves(), bits));
  } else if constexpr (std::is_same_v<In, int32_t>) {
    return hn::ConvertTo(Floats(), hn::LoadU(Ints(), in));
  } else {
    return hn::ConvertTo(Floats(), hn::PromoteTo(Ints(), hn::LoadU(hn::Rebind<In, Floats>(), in)));
  }
}

template <class Out>
HWY_INLINE void store(hn::Vec<Floats> values, Out* out) {
  if constexpr (std::is_same_v<Out, float>) {
    hn::StoreU(values, Floats(), out);
  } else if constexpr (std::is_same_v<Out, Half>) {
    const hn::Rebind<uint16_t, Floats> bits;
    hn::StoreU(hn::BitCast(bits, hn::DemoteTo(Halves(), values)), bits, &out->bits);
  } else {
    // Adding the float just below one half, then truncating, rounds halves away from zero.
    const auto half = hn::CopySignToAbs(hn::Set(Floats(), 0x1.fffffep-2f), values);
    const auto nudged = hn::IfThenElseZero(hn::Eq(values, values), hn::Add(values, half));
    const auto whole = hn::ConvertTo(Ints(), nudged);  // saturates
    const hn::Rebind<Out, Floats> narrow;
    if constexpr (std::is_same_v<Out, int32_t>) {
      hn::StoreU(whole, narrow, out);
    } else {
      // DemoteTo saturates too, but Highway 1.0.3 turns more than 32767 into a byte of 0.
      const auto limited = hn::Min(whole, hn::Set(Ints(), std::numeric_limits<Out>::max()));
      hn::StoreU(hn::DemoteTo(narrow, limited), narrow, out);
    }
  }
}

}  // namespace headrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
