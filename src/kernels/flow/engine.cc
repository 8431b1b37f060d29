#include "kernels/flow/engine.h"

#include <dlfcn.h>

#include <algorithm>
#include <vector>

#include "core/error.h"

namespace headrace::kernels {
namespace {

// Version 2.0 of the driver's interface, for which no distribution has a header.
constexpr uint32_t kFlowVersion = 0x20;
enum : uint8_t { kUsageInput = 1, kUsageOutput, kUsageHint };
enum : uint8_t { kFormatGray = 1, kFormatFourBytes = 3, kFormatVectors = 5 };
enum : uint8_t { kOutputGrids, kHintGrids, kLeastWidth = 4, kLeastHeight, kMostWidth, kMostHeight };
constexpr int kModeFlow = 1, kLinearMemory = 2;

struct FlowSetup {
  int32_t width, height, output_grid, hint_grid, mode, speed, has_hints, gives_costs;
  void* reserved;
  int32_t disparities, has_regions;
};
struct SurfaceRequest {
  int32_t width, height, usage, format;
};
struct SurfaceStrides {
  std::array<std::array<int32_t, 2>, 3> planes;
  int32_t count;
};
struct FlowInputs {
  void *later, *earlier, *hints;
  int32_t starts_afresh, padding;  // the driver wants zeros in all that is unused
  std::array<void*, 3> reserved;
};
struct FlowOutputs {
  void* vectors;
  std::array<void*, 2> reserved;
};

struct FlowCalls {
  int (*create)(void* context, void** handle);
  int (*set_up)(void* handle, const FlowSetup*);
  int (*create_surface)(void* handle, const SurfaceRequest*, int memory, void** surface);
  void* (*array_of)(void* surface);
  uint8_t* (*address_of)(void* surface);
  int (*strides_of)(void* surface, SurfaceStrides*);
  int (*set_streams)(void* handle, gpu::Stream in, gpu::Stream out);
  int (*execute)(void* handle, const FlowInputs*, FlowOutputs*);
  int (*destroy_surface)(void* surface);
  int (*destroy)(void* handle);
  int (*last_error)(void* handle, char* text, uint32_t* size);
  int (*ask)(void* handle, int question, int32_t* answers, uint32_t* count);
};

template <class Function>
Function* driver_function(const char* library, const char* name) {
  void* loaded = dlopen(library, RTLD_LAZY);
  void* found = loaded != nullptr ? dlsym(loaded, name) : nullptr;
  if (found == nullptr) {
    fail(ErrorKind::kCuda,
         "optical flow needs the driver's {}, which cannot be loaded ({}); a container gets it "
         "with \"video\" in NVIDIA_DRIVER_CAPABILITIES",
         library, dlerror());
  }
  return reinterpret_cast<Function*>(found);
}

const FlowCalls& flow_calls() {
  static const FlowCalls calls = [] {
    FlowCalls found{};
    const auto fill = driver_function<int(uint32_t, FlowCalls*)>("libnvidia-opticalflow.so.1",
                                                                 "NvOFAPICreateInstanceCuda");
    if (fill(kFlowVersion, &found) != 0) fail(ErrorKind::kCuda, "the driver has no optical flow");
    return found;
  }();
  return calls;
}

int cells(int pixels, int grid) { return (pixels + grid - 1) / grid; }

}  // namespace

FlowEngine::FlowEngine(const FlowSettings& settings) {
  try {
    open(settings);
  } catch (...) {
    close();
    throw;
  }
}

void FlowEngine::open(const FlowSettings& settings) {
  const FlowCalls& calls = flow_calls();
  void* context = nullptr;
  const auto retain = driver_function<int(void**, int)>("libcuda.so.1", "cuDevicePrimaryCtxRetain");
  if (const int status = retain(&context, device_id_); status != 0) {
    fail(ErrorKind::kCuda, "optical flow cannot get the context of GPU {}: CUDA error {}",
         device_id_, status);
  }
  if (calls.create(context, &handle_) != 0) {
    fail(ErrorKind::kCuda, "this GPU has no engine for optical flow that can be used");
  }
  const auto ask = [&](int question) {
    uint32_t count = 0;
    check(calls.ask(handle_, question, nullptr, &count), "tell its limits");
    std::vector<int32_t> answers(std::max(count, 1U));
    check(calls.ask(handle_, question, answers.data(), &count), "tell its limits");
    return answers;
  };
  const auto [width, height, output_grid, hint_grid, preset, is_gray, has_hints] = settings;
  require(std::ranges::count(ask(kOutputGrids), output_grid) > 0,
          "this GPU cannot give an `output_grid` of {}", output_grid);
  require(!has_hints || std::ranges::count(ask(kHintGrids), hint_grid) > 0,
          "this GPU cannot take a `hint_grid` of {}", hint_grid);
  const std::array sides{ask(kLeastWidth)[0], ask(kLeastHeight)[0], ask(kMostWidth)[0],
                         ask(kMostHeight)[0]};
  require(width >= sides[0] && height >= sides[1] && width <= sides[2] && height <= sides[3],
          "the frames have {}x{} pixels, but this GPU takes from {}x{} to {}x{}", width, height,
          sides[0], sides[1], sides[2], sides[3]);

  const int speed = preset < 0.375f ? 5 : preset < 0.75f ? 10 : 20;
  const FlowSetup setup{width,     height, output_grid, has_hints ? hint_grid : 0,
                        kModeFlow, speed,  has_hints};
  check(calls.set_up(handle_, &setup), "take these settings");
  for (const Role role : {kLater, kEarlier}) {
    add_surface(role, width, height, kUsageInput, is_gray ? kFormatGray : kFormatFourBytes);
  }
  add_surface(kVectors, cells(width, output_grid), cells(height, output_grid), kUsageOutput,
              kFormatVectors);
  if (has_hints) {
    add_surface(kHints, cells(width, hint_grid), cells(height, hint_grid), kUsageHint,
                kFormatVectors);
  }
}

void FlowEngine::add_surface(Role role, int width, int height, int usage, int format) {
  const SurfaceRequest request{width, height, usage, format};
  void*& made = surfaces_[role].handle;
  check(flow_calls().create_surface(handle_, &request, kLinearMemory, &made), "get memory");
  SurfaceStrides strides{};
  check(flow_calls().strides_of(made, &strides), "get memory");
  surfaces_[role] = {flow_calls().address_of(made), width, height, strides.planes[0][0], made};
}

void FlowEngine::run(gpu::Stream stream, bool starts_from_last) const {
  const FlowInputs in{surfaces_[kLater].handle, surfaces_[kEarlier].handle,
                      surfaces_[kHints].handle, starts_from_last ? 0 : 1};
  FlowOutputs out{surfaces_[kVectors].handle};
  check(flow_calls().set_streams(handle_, stream, stream), "run");
  check(flow_calls().execute(handle_, &in, &out), "run");
}

void FlowEngine::check(int status, const char* step) const {
  if (status == 0) return;
  std::array<char, 256> cause{};
  auto size = static_cast<uint32_t>(cause.size() - 1);
  flow_calls().last_error(handle_, cause.data(), &size);
  fail(ErrorKind::kCuda, "the optical flow engine cannot {}: error {} {}", step, status,
       cause.data());
}

void FlowEngine::close() {
  if (handle_ == nullptr) return;
  const gpu::DeviceScope scope(device_id_, std::nothrow);
  for (const Surface& surface : surfaces_) {
    if (surface.handle != nullptr) flow_calls().destroy_surface(surface.handle);
  }
  flow_calls().destroy(handle_);
}

}  // namespace headrace::kernels
