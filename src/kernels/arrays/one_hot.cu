// One-hot encoding on the GPU: a thread makes a group of output elements and stores them at once.
#include <array>
#include <vector>

#include "kernels/arrays/one_hot.h"
#include "kernels/common/divisor.h"
#include "kernels/common/global_memory.h"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

__device__ __forceinline__ uint32_t load_class(const void* in, DType dtype, uint32_t index) {
  const auto load = [&]<class T>(T) {
    return class_number(load_global<T>(static_cast<const T*>(in) + index));
  };
  if (dtype == DType::kUint8) return load(uint8_t{});
  if (dtype == DType::kInt32) return load(int32_t{});
  return visit_element(dtype, load);
}

template <class Word>
struct OneHotTask {
  static constexpr uint32_t kCount = 16 / sizeof(Word);
  using Group = std::array<Word, kCount>;

  const void* in;
  Word* out;
  DType dtype;
  uint32_t volume, lead;  // elements of the output, and of its first group before it
  Divisor inner, classes;
  Word on, off;

  __host__ __device__ int64_t items() const { return divide_up(lead + volume, kCount); }

  __device__ void operator()(int64_t item) const {
    const uint32_t first = static_cast<uint32_t>(item) * kCount - lead;  // wraps if too early
    if (first < volume && first + kCount <= volume) {
      if (inner.value == 1 ? write_across(first) : write_along(first)) return;
    }
    HEADRACE_NO_UNROLL
    for (uint32_t i = first; i != first + kCount; i++) {
      if (i >= volume) continue;
      uint32_t row = i;
      const uint32_t column = inner.split(row), number = classes.split(row);
      store_global(out + i, load_class(in, dtype, row * inner.value + column) == number ? on : off);
    }
  }

  // The new axis is the last: a group spans few class numbers, and each marks at most one element.
  __device__ bool write_across(uint32_t first) const {
    uint32_t row = first, marks = 0;
    auto start = -static_cast<int32_t>(classes.split(row));
    HEADRACE_NO_UNROLL
    for (; start < int32_t{kCount}; start += classes.value, row++) {
      const uint32_t number = load_class(in, dtype, row), at = start + number;
      if (number < classes.value && at < kCount) marks |= 1u << at;
    }
    write_marks(first, marks);
    return true;
  }

  // A group of one class, for consecutive class numbers. Declines one that spans two classes.
  __device__ bool write_along(uint32_t first) const {
    uint32_t row = first, marks = 0;
    const uint32_t column = inner.split(row), number = classes.split(row);
    if (column + kCount > inner.value) return false;
    const uint32_t index = row * inner.value + column;
    if (dtype == DType::kUint8) {
      marks = find_marks<uint8_t>(index, number);
    } else if (dtype == DType::kInt32) {
      marks = find_marks<int32_t>(index, number);
    } else {
      HEADRACE_NO_UNROLL
      for (uint32_t i = 0; i < kCount; i++) {
        marks |= uint32_t{load_class(in, dtype, index + i) == number} << i;
      }
    }
    write_marks(first, marks);
    return true;
  }

  template <class T>
  __device__ uint32_t find_marks(uint32_t index, uint32_t number) const {
    const T* numbers = static_cast<const T*>(in) + index;
    uint32_t marks = 0;
    HEADRACE_UNROLL
    for (uint32_t i = 0; i < kCount; i++) {
      marks |= uint32_t{class_number(load_global<T>(numbers + i)) == number} << i;
    }
    return marks;
  }

  __device__ void write_marks(uint32_t first, uint32_t marks) const {
    Group group;
    HEADRACE_UNROLL
    for (uint32_t i = 0; i < kCount; i++) group[i] = (marks >> i & 1) != 0 ? on : off;
    store_global(out + first, first_bytes_as<Words<16>>(group));
  }
};

template <class Word>
void launch_one_hot(GpuQueue& gpu, std::span<const Job<OneHotParams>> jobs) {
  std::vector<OneHotTask<Word>> tasks;
  for (const auto& [in, out, params] : jobs) {
    const int64_t volume = out.shape.volume();
    if (volume == 0) continue;
    require(volume <= INT32_MAX, "on the GPU a sample has fewer than 2^31 elements, not {}",
            volume);
    tasks.push_back(
        {in.data, static_cast<Word*>(out.data), in.dtype, static_cast<uint32_t>(volume),
         static_cast<uint32_t>(reinterpret_cast<uintptr_t>(out.data) % 16 / sizeof(Word)),
         Divisor::of(params.inner), Divisor::of(params.classes), static_cast<Word>(params.on),
         static_cast<Word>(params.off)});
  }
  launch_items<OneHotTask<Word>>(gpu, tasks);
}

}  // namespace

void one_hot_batch(GpuQueue& gpu, std::span<const Job<OneHotParams>> jobs) {
  if (jobs.empty()) return;
  visit_size(jobs[0].out.dtype, [&]<class Word>(Word) { launch_one_hot<Word>(gpu, jobs); });
}

}  // namespace headrace::kernels
