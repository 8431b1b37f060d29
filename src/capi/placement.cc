#include "capi/placement.h"

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <utility>

#include "capi/boundary.h"
#include "core/pool.h"

namespace headrace::capi {
namespace {

std::mutex pools_mutex;

// Never destroyed: a client may use tensors in its own static destructors.
auto& shared_pools() {
  static auto& pools = *new std::map<std::pair<Device, int>, std::shared_ptr<Pool>>;
  return pools;
}

Pool& shared_pool(Place place) {
  const std::lock_guard lock(pools_mutex);
  std::shared_ptr<Pool>& pool = shared_pools()[{place.device, place.gpu_id}];
  if (!pool) pool = Pool::make(place);
  return *pool;
}

// A deleter takes one stream, so the host waits for any others.
const cudaStream_t* last_user(Place place, std::span<const gpu::Stream> users) noexcept {
  if (users.empty() || place == Place::host()) return nullptr;
  try {
    for (const gpu::Stream stream : users.first(users.size() - 1)) {
      const gpu::DeviceScope scope(place.gpu_id);
      gpu::synchronize(stream);
    }
  } catch (const std::exception&) {
    return nullptr;  // CUDA has failed or is shutting down, so nothing more will run
  }
  return &users.back();
}

}  // namespace

Device device_of(const daliStorageDevice_t& storage) {
  const int type = number_in(storage);
  if (type != DALI_STORAGE_CPU && type != DALI_STORAGE_GPU) {
    fail(ErrorKind::kValue, "`device_type` must be DALI_STORAGE_CPU or DALI_STORAGE_GPU, got {}",
         type);
  }
  return type == DALI_STORAGE_GPU ? Device::kGpu : Device::kCpu;
}

Place place_of(const daliBufferPlacement_t& placement) {
  const bool on_gpu = device_of(placement.device_type) == Device::kGpu;
  if (!on_gpu && !is_true(placement.pinned)) return Place::host();

  const int gpu_id = placement.device_id < 0 ? gpu::current_device() : placement.device_id;
  gpu::require_device(gpu_id);
  return on_gpu ? Place::gpu(gpu_id) : Place::pinned(gpu_id);
}

daliBufferPlacement_t placement_of(Place place) {
  return {storage_of(place.device), place == Place::host() ? kNoDevice : place.gpu_id,
          place.is_pinned()};
}

BufferPtr allocate(Place place, size_t bytes, std::optional<gpu::Stream> stream) {
  Pool& pool = shared_pool(place);
  pool.end_round();
  return pool.acquire(bytes, stream);
}

void trim_shared_pools() {
  const std::lock_guard lock(pools_mutex);
  for (const auto& [place, pool] : shared_pools()) {
    if (pool) pool->trim();
  }
}

BufferPtr borrow(Place place, void* data, size_t bytes, const daliDeleter_t& deleter) {
  Buffer::Release release;
  if (deleter.delete_buffer != nullptr || deleter.destroy_context != nullptr) {
    release = [place, data, deleter](std::span<const gpu::Stream> users) {
      if (deleter.delete_buffer != nullptr) {
        deleter.delete_buffer(deleter.deleter_ctx, data, last_user(place, users));
      }
      if (deleter.destroy_context != nullptr && deleter.deleter_ctx != nullptr) {
        deleter.destroy_context(deleter.deleter_ctx);
      }
    };
  }
  return std::make_shared<Buffer>(data, bytes, place, std::move(release));
}

}  // namespace headrace::capi
