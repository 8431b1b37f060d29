// Where data lives and where operators run.
#pragma once

#include <string_view>

#include "core/error.h"

namespace headrace {

enum class Device { kCpu, kGpu };

// DALI's `device_id` for no GPU, as saved pipelines, C clients and plugins have it.
constexpr int kNoDevice = -99999;

// A mixed operator reads host memory and writes GPU memory.
enum class Backend { kCpu, kGpu, kMixed };

constexpr std::string_view to_string(Device device) {
  return device == Device::kCpu ? "cpu" : "gpu";
}
constexpr std::string_view to_string(Backend backend) {
  return backend == Backend::kCpu ? "cpu" : backend == Backend::kGpu ? "gpu" : "mixed";
}

constexpr Device input_device(Backend backend) {
  return backend == Backend::kGpu ? Device::kGpu : Device::kCpu;
}
constexpr Device output_device(Backend backend) {
  return backend == Backend::kCpu ? Device::kCpu : Device::kGpu;
}

struct Place {
  Device device = Device::kCpu;
  int gpu_id = -1;  // for GPU memory and pinned host memory

  static constexpr Place host() { return {}; }
  static constexpr Place pinned(int gpu_id) { return {Device::kCpu, gpu_id}; }
  static constexpr Place gpu(int gpu_id) { return {Device::kGpu, gpu_id}; }

  bool on_gpu() const { return device == Device::kGpu; }
  bool is_pinned() const { return !on_gpu() && gpu_id >= 0; }
  bool operator==(const Place&) const = default;
};

}  // namespace headrace

HEADRACE_FORMAT_AS_TEXT(headrace::Device);
HEADRACE_FORMAT_AS_TEXT(headrace::Backend);
