// The memory that one instance of a plugin's operator allocates or retains for itself.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/gpu.h"
#include "core/pool.h"

struct HeadraceHold {
  std::vector<headrace::BufferPtr> memory;
  std::optional<headrace::gpu::DeviceScope> gpu;
};

namespace headrace::plugin {

class OwnMemory {
 public:
  // While this lasts, the instance's GPU is current, and `allocate` and `release` are on its
  // behalf.
  class Scope {
   public:
    explicit Scope(OwnMemory& memory);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    std::optional<gpu::DeviceScope> gpu_;
    OwnMemory* previous_;
  };

  // `device_id` is -1 in a pipeline without a GPU.
  explicit OwnMemory(int device_id);
  ~OwnMemory();
  OwnMemory(const OwnMemory&) = delete;
  OwnMemory& operator=(const OwnMemory&) = delete;

  // The GPU must be done with the run before.
  void begin_run(gpu::Stream stream);
  void end_run() { stream_ = nullptr; }

  // `memory` is one of HEADRACE_MEMORY_*. Outside a Scope nothing is pooled.
  static BufferPtr allocate(int32_t memory, size_t bytes);
  static void release(BufferPtr buffer);

 private:
  int device_id_;
  std::shared_ptr<Pool> pinned_, gpu_;
  gpu::Stream stream_ = nullptr;

  std::mutex mutex_;
  std::vector<BufferPtr> released_;  // shared with others, and perhaps still in use by the stream
};

}  // namespace headrace::plugin
