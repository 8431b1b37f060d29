// Vector loops that convert and normalise. They give exactly what core/convert.h gives.
#include <cmath>
#include <limits>
#include <type_traits>

#include "core/convert.h"
#include "kernels/copy_convert.h"

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/copy_convert_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::HWY_NAMESPACE {
namespace {

// Elsewhere Highway rounds twice in MulAdd, and truncates to half precision.
#if HWY_NATIVE_FMA && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
using Halves = hn::Rebind<hwy::float16_t, Floats>;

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

template <class In, class Out>
void vector_loop(const void* from, void* to, int64_t count, const Affine& affine) {
  const In* in = static_cast<const In*>(from);
  Out* out = static_cast<Out*>(to);
  const float *scales = affine.scale, *shifts = affine.shift;
  const Floats d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));

  // The last vector overlaps the one before it.
  const int64_t last = count - lanes;
  if (last < 0) {
    for (int64_t i = 0; i < count; i++) {
      const int64_t k = affine.per_element ? i : 0;
      out[i] = convert<Out>(std::fma(convert<float>(in[i]), scales[k], shifts[k]));
    }
  } else if (affine.per_element) {
    for (int64_t next = 0; next < count; next += lanes) {
      const int64_t i = HWY_MIN(next, last);
      store(hn::MulAdd(load(in + i), hn::LoadU(d, scales + i), hn::LoadU(d, shifts + i)), out + i);
    }
  } else {
    const auto scale = hn::Set(d, *scales), shift = hn::Set(d, *shifts);
    for (int64_t i = 0; i < last; i += lanes)
      store(hn::MulAdd(load(in + i), scale, shift), out + i);
    store(hn::MulAdd(load(in + last), scale, shift), out + last);
  }
}

template <class T>
constexpr bool kHasVectors = (sizeof(T) <= 2 && !std::is_same_v<T, bool>) ||
                             std::is_same_v<T, float> || std::is_same_v<T, int32_t>;

ConvertLoop find_loop(DType in, DType out) {
  if (in == DType::kUint8 && out == DType::kFloat16) return vector_loop<uint8_t, Half>;
  const bool widens = out == DType::kFloat32;
  if (!widens && in != DType::kFloat32) return nullptr;
  return visit_dtype(widens ? in : out, [widens]<class T>(T) -> ConvertLoop {
    if constexpr (kHasVectors<T>) return widens ? vector_loop<T, float> : vector_loop<float, T>;
    return nullptr;
  });
}

#else

ConvertLoop find_loop(DType /*in*/, DType /*out*/) { return nullptr; }

#endif

}  // namespace
}  // namespace headrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels {

HWY_EXPORT(find_loop);

ConvertLoop find_vector_loop(DType in, DType out) {
  return HWY_DYNAMIC_DISPATCH(find_loop)(in, out);
}

}  // namespace headrace::kernels
#endif
