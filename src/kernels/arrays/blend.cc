#include "kernels/arrays/blend.h"

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/arrays/blend.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::HWY_NAMESPACE {
namespace {

template <class T>
void blend_as(const Job<BlendParams>& job) {
  const BlendParams params = job.params;
  const T *own = job.in.as<const T>(), *other = static_cast<const T*>(params.other);
  T* out = job.out.as<T>();
  const int64_t count = job.out.shape.volume();
  int64_t i = 0;
#if HEADRACE_HAS_VECTORS
  const Floats d;
  const auto share = hn::Set(d, params.share), rest = hn::Set(d, 1 - params.share);
  for (const auto lanes = static_cast<int64_t>(hn::Lanes(d)); i + lanes <= count; i += lanes) {
    const auto mean = hn::MulAdd(load(own + i), share, hn::Mul(load(other + i), rest));
    if constexpr (sizeof(T) == 1) {
      const auto whole = hn::ConvertTo(Ints(), hn::Add(mean, hn::Set(d, BlendParams::kBelowHalf)));
      hn::StoreU(hn::U8FromU32(hn::BitCast(hn::RebindToUnsigned<Floats>(), whole)),
                 hn::Rebind<T, Floats>(), out + i);
    } else {
      store(mean, out + i);
    }
  }
#endif
  for (; i < count; i++) out[i] = params.mean(own[i], other[i]);
}

void blend_elements(const Job<BlendParams>& job) {
  if (job.out.dtype == DType::kUint8) return blend_as<uint8_t>(job);
  if (job.out.dtype == DType::kFloat16) return blend_as<Half>(job);
  blend_as<float>(job);
}

}  // namespace
}  // namespace headrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels {

HWY_EXPORT(blend_elements);

void blend(const Job<BlendParams>& job) { HWY_DYNAMIC_DISPATCH(blend_elements)(job); }

}  // namespace headrace::kernels
#endif
