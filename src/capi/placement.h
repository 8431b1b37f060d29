// Between the C API's placements and the engine's places, and the memory of clients' tensors.
#pragma once

#include <cstddef>
#include <optional>

#include "core/buffer.h"
#include "dali/dali.h"

namespace headrace::capi {

Device device_of(const daliStorageDevice_t& storage);

// Throws unless the GPU that it names can be used.
Place place_of(const daliBufferPlacement_t& placement);
daliBufferPlacement_t placement_of(Place place);

inline daliStorageDevice_t storage_of(Device device) {
  return device == Device::kGpu ? DALI_STORAGE_GPU : DALI_STORAGE_CPU;
}

// From pools that all clients share. `stream` is as for Pool::acquire.
BufferPtr allocate(Place place, size_t bytes, std::optional<gpu::Stream> stream);
void trim_shared_pools();

// The client's own memory. `deleter` runs when the buffer goes.
BufferPtr borrow(Place place, void* data, size_t bytes, const daliDeleter_t& deleter);

}  // namespace headrace::capi
