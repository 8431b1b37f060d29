// CUB's reduction over a block, in the plainest way.
#pragma once

#include <functional>

#include "cuda_runtime.h"

namespace cub {

template <class T, int kThreads>
class BlockReduce {
 public:
  struct TempStorage {
    T values[kThreads];
  };

  explicit BlockReduce(TempStorage& storage) : values_(storage.values) {}

  // As in CUB, only thread 0 gets the result.
  template <class Join>
  T Reduce(T value, Join join) {
    values_[emulator::thread_number()] = value;
    __syncthreads();
    if (emulator::thread_number() == 0) {
      for (int i = 1; i < kThreads; i++) value = join(value, values_[i]);
    }
    return value;
  }

  T Sum(T value) { return Reduce(value, std::plus<T>()); }

 private:
  T* values_;
};

}  // namespace cub
