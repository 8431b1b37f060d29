// What one GPU thread does. Only the working type is a template parameter: the function and the
// operands' types are branches that all threads take alike, paid once for several elements.
#pragma once

#include "kernels/arithmetic/element.h"
#include "kernels/arithmetic/task.h"

namespace headrace::kernels::arithmetic {

template <class T>
struct alignas(kRunLength * sizeof(T)) Run {
  T values[kRunLength];
};

// Cheap functions are bound by memory, so a thread moves whole runs, all at once.
template <class T>
struct ByRuns {
  static constexpr uint32_t kCount = kRunsPerThread * kRunLength;

  // Runs of neighbouring threads are neighbours. Indices before the output wrap to huge ones.
  static HEADRACE_HOST_DEVICE uint32_t index(uint32_t first, uint32_t k) {
    return first + k / kRunLength * kBlockThreads * kRunLength + k % kRunLength;
  }

  static HEADRACE_HOST_DEVICE void run(const Task& task, uint32_t block, uint32_t thread);
};

// Costly functions go one element at a time, which keeps their code small.
template <class T>
struct ByElements {
  static HEADRACE_HOST_DEVICE void run(const Task& task, uint32_t block, uint32_t thread);
};

template <class T, uint32_t kCount>
HEADRACE_HOST_DEVICE void load_each(const TaskOperand& operand, const uint32_t (&indices)[kCount],
                                    T (&values)[kCount]) {
  uint32_t offsets[kCount] = {}, rest[kCount];
  HEADRACE_UNROLL
  for (uint32_t k = 0; k < kCount; k++) rest[k] = indices[k];
  HEADRACE_NO_UNROLL
  for (int i = 0; i < operand.rank; i++) {
    const TaskOperand::Axis axis = operand.axes[i];
    HEADRACE_UNROLL
    for (uint32_t k = 0; k < kCount; k++) {
      const uint32_t outer = axis.extent.divide(rest[k]);
      offsets[k] += (rest[k] - outer * axis.extent.value) * axis.stride;
      rest[k] = outer;
    }
  }
  visit_stored(operand.dtype, [&](auto stored) {
    using From = decltype(stored);
    if constexpr (kPromotes<From, T>) {
      const auto* data = static_cast<const From*>(operand.data);
      HEADRACE_UNROLL
      for (uint32_t k = 0; k < kCount; k++) values[k] = widen<T>(data[offsets[k]]);
    }
  });
}

template <class T>
HEADRACE_HOST_DEVICE void load(const TaskOperand& operand, uint32_t first, bool is_whole,
                               T (&values)[ByRuns<T>::kCount]) {
  constexpr uint32_t kCount = ByRuns<T>::kCount;
  if (operand.rank == 0) {
    const uint32_t indices[1] = {};
    T value[1] = {};
    load_each(operand, indices, value);
    HEADRACE_UNROLL
    for (uint32_t k = 0; k < kCount; k++) values[k] = value[0];
  } else if (operand.is_aligned && is_whole) {
    visit_stored(operand.dtype, [&](auto stored) {
      using From = decltype(stored);
      if constexpr (kPromotes<From, T>) {
        const auto* data = static_cast<const From*>(operand.data);
        HEADRACE_UNROLL
        for (uint32_t k = 0; k < kCount; k += kRunLength) {
          const auto run = *reinterpret_cast<const Run<From>*>(data + ByRuns<T>::index(first, k));
          HEADRACE_UNROLL
          for (uint32_t j = 0; j < kRunLength; j++) values[k + j] = widen<T>(run.values[j]);
        }
      }
    });
  } else {
    // Each axis wraps, so an index outside the output still reads inside the operand.
    uint32_t indices[kCount];
    HEADRACE_UNROLL
    for (uint32_t k = 0; k < kCount; k++) indices[k] = ByRuns<T>::index(first, k) & 0x7FFFFFFF;
    load_each(operand, indices, values);
  }
}

// Calls `store(To{})` with the type to write; integers go by their size alone.
template <class T, class Store>
HEADRACE_HOST_DEVICE void visit_result(DType dtype, Store store) {
  if (dtype == DType::kBool || dtype == DType::kUint8 || dtype == DType::kInt8) {
    return store(uint8_t{});
  }
  if constexpr (std::is_same_v<T, float>) {
    if (dtype == DType::kFloat16) return store(Half{});
  }
  if constexpr (std::is_same_v<T, int32_t>) {
    if (dtype == DType::kUint16 || dtype == DType::kInt16) return store(uint16_t{});
  }
  if constexpr (!std::is_same_v<T, Wide>) store(T{});
}

template <class To, class T>
HEADRACE_HOST_DEVICE To narrow(T value) {
  if constexpr (std::is_same_v<To, Half>) {
    return Half::from(value);
  } else {
    return static_cast<To>(value);
  }
}

// Leaves the results in `a`.
template <bool kCostly, class T, uint32_t kCount>
HEADRACE_HOST_DEVICE void apply_each(Function function, T (&a)[kCount], const T (&b)[kCount],
                                     const T (&c)[kCount]) {
  visit_function(function, [&](auto constant) {
    constexpr Function kFunction = decltype(constant)::value;
    if constexpr (kWorksIn<kFunction, T> && kIsCostly<kFunction> == kCostly) {
      HEADRACE_UNROLL
      for (uint32_t k = 0; k < kCount; k++) a[k] = apply<kFunction>(a[k], b[k], c[k]);
    }
  });
}

template <class T>
HEADRACE_HOST_DEVICE void ByRuns<T>::run(const Task& task, uint32_t block, uint32_t thread) {
  const uint32_t first = block * kBlockElements + thread * kRunLength - task.lead;
  const bool is_whole = first < task.volume && index(first, kCount - 1) < task.volume;
  T a[kCount] = {}, b[kCount] = {}, c[kCount] = {};
  load(task.operands[0], first, is_whole, a);
  if (task.arity > 1) load(task.operands[1], first, is_whole, b);
  if (task.arity > 2) load(task.operands[2], first, is_whole, c);
  apply_each<false>(task.function, a, b, c);

  visit_result<T>(task.dtype, [&](auto stored) {
    using To = decltype(stored);
    auto* out = static_cast<To*>(task.out);
    HEADRACE_UNROLL
    for (uint32_t k = 0; k < kCount; k += kRunLength) {
      Run<To> results;
      HEADRACE_UNROLL
      for (uint32_t j = 0; j < kRunLength; j++) results.values[j] = narrow<To>(a[k + j]);
      if (is_whole) {
        *reinterpret_cast<Run<To>*>(out + index(first, k)) = results;
        continue;
      }
      HEADRACE_UNROLL
      for (uint32_t j = 0; j < kRunLength; j++) {
        if (index(first, k + j) < task.volume) out[index(first, k + j)] = results.values[j];
      }
    }
  });
}

template <class T>
HEADRACE_HOST_DEVICE void ByElements<T>::run(const Task& task, uint32_t block, uint32_t thread) {
  HEADRACE_NO_UNROLL
  for (uint32_t k = thread; k < kBlockElements; k += kBlockThreads) {
    const uint32_t index[1] = {block * kBlockElements + k};
    if (index[0] >= task.volume) return;
    T a[1] = {}, b[1] = {};
    load_each(task.operands[0], index, a);
    if (task.arity > 1) load_each(task.operands[1], index, b);
    apply_each<true>(task.function, a, b, b);
    visit_result<T>(task.dtype, [&](auto stored) {
      static_cast<decltype(stored)*>(task.out)[index[0]] = narrow<decltype(stored)>(a[0]);
    });
  }
}

// Calls `use` with the ByRuns or ByElements for a signature. Narrow integers work in 32 bits, which
// gives the same low bits.
template <class Use>
void choose_thread(const Signature& signature, Use use) {
  const auto in = [&](auto work) {
    using T = decltype(work);
    info(signature.function).is_costly ? use(ByElements<T>()) : use(ByRuns<T>());
  };
  if (signature.is_wide) return use(ByRuns<Wide>());
  switch (signature.work) {
    case DType::kUint32: return in(uint32_t{});
    case DType::kUint64: return in(uint64_t{});
    case DType::kInt64: return in(int64_t{});
    case DType::kFloat32: return in(float{});
    case DType::kFloat64: return in(double{});
    default: return in(int32_t{});
  }
}

}  // namespace headrace::kernels::arithmetic
