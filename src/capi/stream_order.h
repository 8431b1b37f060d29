// When a client's tensor is ready to be read, and when its memory is free to be reused.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/gpu.h"
#include "core/tensor_list.h"

namespace headrace::capi {

// An empty stream stands for the host. Only `set_stream` and `let_go` need to be called alone.
class StreamOrder {
 public:
  explicit StreamOrder(Place place, std::optional<gpu::Stream> stream = std::nullopt)
      : place_(place), stream_(stream) {}

  // Makes this the order of a view of `other`'s data.
  void follow(const StreamOrder& other);

  std::optional<gpu::Stream> stream() const { return stream_; }
  void set_stream(std::optional<gpu::Stream> stream, bool synchronize);

  // Null if there is none, and `create` is false.
  CUevent_st* ready_event(bool create);

  // Has `reader` wait until the data is written.
  void make_wait(std::optional<gpu::Stream> reader) const;

  // Notes that the work now queued on `stream`, of the current GPU, reads the data. The stream may
  // then be destroyed.
  void note_read(gpu::Stream stream);

  // Before the list's memory is dropped: keeps it from being reused while it is still in use.
  void let_go(const TensorList& list) noexcept;

 private:
  int gpu_id() const { return place_.gpu_id >= 0 ? place_.gpu_id : gpu::current_device(); }
  std::optional<gpu::DeviceScope> enter_gpu() const;

  Place place_;
  std::optional<gpu::Stream> stream_;
  mutable std::mutex mutex_;
  std::optional<gpu::Event> ready_;
  std::vector<gpu::Event> reads_;
};

}  // namespace headrace::capi
