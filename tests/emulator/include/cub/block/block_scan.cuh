// CUB's scan over a block, in the plainest way.
#pragma once

#include <functional>

#include "cuda_runtime.h"

namespace cub {

enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_WARP_SCANS };

template <class T, int kThreads, BlockScanAlgorithm = BLOCK_SCAN_RAKING>
class BlockScan {
 public:
  struct TempStorage {
    T values[kThreads];
  };

  explicit BlockScan(TempStorage& storage) : values_(storage.values) {}

  // As in CUB, `total` leaves out `initial`.
  template <class Join>
  void ExclusiveScan(T value, T& before, T initial, Join join, T& total) {
    const unsigned me = emulator::thread_number();
    values_[me] = value;
    __syncthreads();
    if (me == 0) {
      for (int i = 1; i < kThreads; i++) values_[i] = join(values_[i - 1], values_[i]);
    }
    __syncthreads();
    before = me == 0 ? initial : join(initial, values_[me - 1]);
    total = values_[kThreads - 1];
  }

  void ExclusiveSum(T value, T& before, T& total) {
    ExclusiveScan(value, before, T{}, std::plus<T>(), total);
  }

 private:
  T* values_;
};

}  // namespace cub
