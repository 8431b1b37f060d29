// The protocols by which arrays pass between libraries. All of these need the GIL.
#pragma once

#include <functional>
#include <optional>

#include "python/bindings.h"
#include "python/transfer.h"

namespace headrace::python {

// Shares a packed array's memory, and packs any other after what `producer` has queued.
// `release` is as for `borrow_memory`, and runs after a failure too.
PlacedTensor adopt(const StridedArray& array, gpu::Stream producer, std::function<void()> release);

// Consumes a capsule of either DLPack generation.
PlacedTensor from_dlpack(nb::handle capsule, gpu::Stream producer);
// Leaves the capsule unused. Empty for anything but an unused DLPack capsule.
std::optional<bool> dlpack_is_on_gpu(nb::handle capsule);
nb::object to_dlpack(const PlacedTensor& tensor, bool versioned, bool is_copy);

PlacedTensor from_buffer(nb::handle object);

// A base class that offers, through the buffer protocol, the Tensor in its attribute `_handle`.
// Classes written in Python cannot do that before 3.12.
nb::object make_buffer_exporter_class();

}  // namespace headrace::python
