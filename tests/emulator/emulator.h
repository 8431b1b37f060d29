// What the emulator's files share.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cuda_runtime_api.h"

namespace emulator {

struct Range {
  uintptr_t start = 0;
  size_t bytes = 0;

  bool contains(uintptr_t address) const { return address - start < bytes; }
};

// Addresses with no memory behind them until they are touched.
Range reserve(size_t bytes, int protection);

// The stacks of a block's threads, and the arguments of the running kernel.
extern const Range stacks;
extern Range arguments;

// Lets this thread touch GPU memory until the end of the scope.
struct DeviceAccess {
  DeviceAccess();
  ~DeviceAccess();
};

extern thread_local cudaError_t last_error;

// Adds a line to the file that HEADRACE_EMULATOR_LAUNCHES names, if it is set.
void log_launch(const char* kind);

// Ends the process, naming the thread and its calls.
[[noreturn]] void fault(const char* what);

}  // namespace emulator
