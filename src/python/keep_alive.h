// Buffers whose memory belongs to a Python object.
#pragma once

#include <cstddef>
#include <functional>

#include "core/buffer.h"

namespace headrace::python {

// The buffer may go on any thread. `release` then runs on a Python thread, with the GIL, once the
// streams that used the memory are done with it.
BufferPtr borrow_memory(void* data, size_t size, Place place, std::function<void()> release);

// Runs the releases that are due. The main thread also does so by itself. Needs the GIL.
void release_borrowed_memory();

// For shutdown: workers no longer ask the main thread to run releases.
void stop_waking_python();

}  // namespace headrace::python
