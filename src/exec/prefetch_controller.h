// How many iterations run beyond those that the consumer has asked for.
#pragma once

#include <algorithm>
#include <cstddef>

namespace headrace {

// A batch passes the host, the bus and several kernels in turn, and each is idle unless some batch
// is there. So while the consumer keeps waiting and threads have nothing to do, more batches are
// put in flight. A consumer that is the slower side, as a model should be, never causes that.
//
// Most of a batch's memory is taken only when its kernels are launched. So where batches are large,
// the extra ones are only read and sent, and then wait for a slot on the GPU.
class PrefetchController {
 public:
  static constexpr int kMostInFlight = 12;

  // What an iteration takes, on the host and the GPU together.
  struct Footprint {
    size_t waiting, with_slot;
  };

  // Where a batch takes a long time, one pop that has to wait says enough.
  explicit PrefetchController(bool is_slow = false) : patience_(is_slow ? 1 : kPatience) {}

  int extra() const { return extra_; }
  int gpu_slots() const { return gpu_slots_; }

  // `depth` iterations were asked for.
  void note_pop(bool starved, int depth, Footprint bytes) {
    starved_pops_ = starved ? starved_pops_ + 1 : std::max(0, starved_pops_ - 1);
    if (starved_pops_ == patience_) extra_++, starved_pops_ = 0;
    gpu_slots_ = std::max(depth, how_many(bytes.with_slot, kSlotsBudget, kMostInFlight));
    const int waiting = how_many(bytes.waiting, kWaitingBudget, kMostWaiting);
    extra_ = std::clamp(std::min(gpu_slots_ + waiting, kMostInFlight) - depth, 0, extra_);
  }

 private:
  static constexpr int kPatience = 3;
  static constexpr int kMostWaiting = 3;  // one being read, one being sent, and one to even out
  static constexpr size_t kSlotsBudget = 750'000'000, kWaitingBudget = 500'000'000;

  static int how_many(size_t each, size_t budget, int most) {
    return static_cast<int>(std::min<size_t>(budget / std::max<size_t>(each, 1), most));
  }

  int patience_, extra_ = 0, gpu_slots_ = 0, starved_pops_ = 0;
};

}  // namespace headrace
