// The error for a GPU that is not there, shared by builds with and without CUDA.
#pragma once

#include <string_view>

#include "core/error.h"

namespace headrace::gpu {

[[noreturn]] inline void fail_without_gpu(int device_id, std::string_view reason) {
  fail(ErrorKind::kCuda,
       "GPU {} was asked for, but {}. To run a GPU pipeline on the CPU, use `headrace run --cpu` "
       "or set HEADRACE_DEVICE=cpu",
       device_id, reason);
}

}  // namespace headrace::gpu
