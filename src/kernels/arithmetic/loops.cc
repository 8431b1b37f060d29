// The compiler vectorises these loops; Highway builds them for each target and picks one. Most are
// bound by memory, so wider targets than AVX2 would add little but build time.
#include "kernels/arithmetic/loops.h"

#include "kernels/arithmetic/element.h"

// Unless Highway's dispatch is inlined, all files share one copy of it, and must agree on the
// targets.
#ifdef __OPTIMIZE__
#define HEADRACE_X86_TARGETS HWY_AVX2
#endif
#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/arithmetic/loops.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/arithmetic/transcendental-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::arithmetic::HWY_NAMESPACE {
namespace {

template <Function kFunction, class T>
HWY_FLATTEN void apply_all(const void* const* operands, void* out, int64_t count) {
  const auto* a = static_cast<const T*>(operands[0]);
  const auto* b = static_cast<const T*>(operands[kArity<kFunction> > 1 ? 1 : 0]);
  const auto* c = static_cast<const T*>(operands[kArity<kFunction> - 1]);
  auto* results = static_cast<decltype(apply<kFunction>(*a, *b, *c))*>(out);
#pragma omp simd
  for (int64_t i = 0; i < count; i++) results[i] = apply<kFunction>(a[i], b[i], c[i]);
}

template <class From, class T>
HWY_FLATTEN void widen_all(const void* in, void* out, int64_t count) {
#pragma omp simd
  for (int64_t i = 0; i < count; i++) {
    static_cast<T*>(out)[i] = widen<T>(static_cast<const From*>(in)[i]);
  }
}

template <class Visitor>
void visit_work(const Signature& signature, Visitor visitor) {
  if (signature.is_wide) return visitor(Wide{});
  visit_stored(signature.work, [&]<class T>(T value) {
    if constexpr (!std::is_same_v<T, Half>) visitor(value);
  });
}

template <Function kFunction, class T>
constexpr FunctionLoop loop_of() {
  if constexpr (!kWorksIn<kFunction, T>) {
    return nullptr;
#if HEADRACE_HAS_VECTORS
  } else if constexpr (std::is_same_v<T, float> && kIsTranscendental<kFunction>) {
    return approximate_all<kFunction>;
#endif
  } else {
    return apply_all<kFunction, T>;
  }
}

template <class T, int... kIndex>
FunctionLoop loop_in(Function function, std::integer_sequence<int, kIndex...> /*all*/) {
  static constexpr FunctionLoop kLoops[] = {loop_of<static_cast<Function>(kIndex), T>()...};
  return kLoops[static_cast<int>(function)];
}

FunctionLoop find_function(const Signature& signature) {
  FunctionLoop loop = nullptr;
  visit_work(signature, [&]<class T>(T) {
    loop = loop_in<T>(signature.function, std::make_integer_sequence<int, kNumFunctions>());
  });
  return loop;
}

WidenLoop find_widen(DType from, const Signature& signature) {
  WidenLoop loop = nullptr;
  visit_work(signature, [&]<class T>(T) {
    visit_stored(from, [&]<class From>(From) {
      if constexpr (kPromotes<From, T>) loop = widen_all<From, T>;
    });
  });
  return loop;
}

}  // namespace
}  // namespace headrace::kernels::arithmetic::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels::arithmetic {

HWY_EXPORT(find_function);
HWY_EXPORT(find_widen);

FunctionLoop function_loop(const Signature& signature) {
  return HWY_DYNAMIC_DISPATCH(find_function)(signature);
}

WidenLoop widen_loop(DType from, const Signature& signature) {
  return HWY_DYNAMIC_DISPATCH(find_widen)(from, signature);
}

}  // namespace headrace::kernels::arithmetic
#endif
