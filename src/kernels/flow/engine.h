// A GPU's optical flow engine, set up for frames of one size. The driver's library is loaded on
// first use.
#pragma once

#include <array>
#include <cstdint>

#include "core/gpu.h"

namespace headrace::kernels {

struct FlowSettings {
  int width = 0, height = 0;
  int output_grid = 4, hint_grid = 4;
  float preset = 0;
  bool is_gray = false, has_hints = false;
};

// The GPU must be current for all of it.
class FlowEngine {
 public:
  // Frames have one byte for a pixel, or four. Vectors are two int16, in 32nds of a pixel.
  enum Role { kLater, kEarlier, kVectors, kHints };
  struct Surface {
    uint8_t* data = nullptr;
    int width = 0, height = 0, pitch = 0;
    void* handle = nullptr;
  };

  // Throws, with the cause, if the driver or the GPU cannot do that.
  explicit FlowEngine(const FlowSettings& settings);
  ~FlowEngine() { close(); }
  FlowEngine(const FlowEngine&) = delete;
  FlowEngine& operator=(const FlowEngine&) = delete;

  const Surface& surface(Role role) const { return surfaces_[role]; }

  // Queues the search for where each cell of the later frame was in the earlier one.
  void run(gpu::Stream stream, bool starts_from_last) const;

 private:
  void open(const FlowSettings& settings);
  void add_surface(Role role, int width, int height, int usage, int format);
  void check(int status, const char* step) const;
  void close();

  int device_id_ = gpu::current_device();
  void* handle_ = nullptr;
  std::array<Surface, 4> surfaces_;
};

}  // namespace headrace::kernels
