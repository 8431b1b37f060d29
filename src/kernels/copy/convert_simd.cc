// Vector loops that convert and normalise. They give exactly what core/convert.h gives.
#include <cmath>

#include "core/convert.h"
#include "kernels/copy/convert.h"

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/copy/convert_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::HWY_NAMESPACE {
namespace {

#if HEADRACE_HAS_VECTORS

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
