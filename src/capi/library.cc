// The calls that concern the whole library: its use count and its memory.
#include <atomic>

#include "capi/boundary.h"
#include "capi/held_pipeline.h"
#include "capi/placement.h"
#include "core/pool.h"
#include "dali/operators.h"
#include "headrace/headrace.h"
#include "plugin/loader.h"

namespace headrace::capi {
namespace {

constexpr int kNeverInitialized = -1;
std::atomic<int> use_count = kNeverInitialized;

void try_to_allocate(size_t bytes, Place place) {
  gpu::require_device(place.gpu_id);
  Pool::make(place)->acquire(bytes);
}

}  // namespace

void require_initialized() {
  int count = use_count.load(std::memory_order_acquire);
  if (count == kNeverInitialized) {
    // The count rises only afterwards, so that other threads' first calls wait for the plugins too.
    plugin::load_default_plugins();
    use_count.compare_exchange_strong(count, 1);
  }
  if (count == 0) {
    throw ResultError(DALI_ERROR_UNLOADING,
                      "the library has been shut down; call daliInit to use it again");
  }
}

}  // namespace headrace::capi

using namespace headrace;
using namespace headrace::capi;

const char* headraceGetVersion() { return HEADRACE_VERSION; }

void daliInitOperators() {}

daliResult_t daliInit() {
  int count = use_count;
  while (!use_count.compare_exchange_weak(count, count == kNeverInitialized ? 1 : count + 1)) {
  }
  return guarded(plugin::load_default_plugins);
}

daliResult_t daliShutdown() {
  return guarded([] {
    int count = use_count;
    while (count > 0 && !use_count.compare_exchange_weak(count, count - 1)) {
    }
  });
}

daliResult_t daliPreallocateDeviceMemory2(size_t bytes, int device_id) {
  return guarded([&] {
    try_to_allocate(bytes, Place::gpu(device_id == -1 ? gpu::current_device() : device_id));
  });
}

daliResult_t daliPreallocatePinnedMemory2(size_t bytes) {
  return guarded([&] { try_to_allocate(bytes, Place::pinned(gpu::current_device())); });
}

daliResult_t daliReleaseUnusedMemory2() {
  return guarded([] {
    trim_shared_pools();
    BuiltPipeline::trim_all();
  });
}
