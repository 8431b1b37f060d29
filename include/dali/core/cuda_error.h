// Turns the results of CUDA calls into exceptions.
#pragma once

#include <new>
#include <stdexcept>
#include <string>

#include "dali/core/error_handling.h"
#include "dali/glue/cuda.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

// Specialise this to describe another library's codes. Zero is success.
template <class Code>
void cudaResultCheck(Code code) {
  if (static_cast<int>(code) != 0) glue::fail("a CUDA call gave error %d", static_cast<int>(code));
}

template <class Code>
void cudaResultCheck(Code code, const std::string& context) {
  try {
    cudaResultCheck(code);
  } catch (const std::runtime_error& error) {
    throw DALIException(error.what() + ("; " + context));
  }
}

#ifdef HEADRACE_HAS_CUDA_HEADERS

class CUDAError : public std::runtime_error {
 public:
  explicit CUDAError(cudaError_t code)
      : std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(code) + " (" +
                           cudaGetErrorName(code) + ")"),
        code_(code) {}

  cudaError_t rt_error() const { return code_; }
  bool is_unloading() const { return code_ == cudaErrorCudartUnloading; }

 private:
  cudaError_t code_;
};

struct CUDABadAlloc : std::bad_alloc {
  const char* what() const noexcept override { return "CUDA: out of memory"; }
};

template <>
inline void cudaResultCheck<cudaError_t>(cudaError_t code) {
  if (code == cudaSuccess) return;
  cudaGetLastError();  // or a later call would be blamed too
  if (code == cudaErrorMemoryAllocation) throw CUDABadAlloc();
  throw CUDAError(code);
}

#endif

}  // namespace HEADRACE_HEADERS
}  // namespace dali

template <class Code>
void CUDA_CALL(Code code) {
  ::dali::cudaResultCheck(code);
}

template <class Code>
void CUDA_CALL_EX(Code code, const std::string& context) {
  ::dali::cudaResultCheck(code, context);
}

// For destructors: warns, unless the cause is that the process is ending.
template <class Code>
void CUDA_DTOR_CALL(Code code) {
  constexpr int kShuttingDown = 4;  // in both the runtime's and the driver's numbering
  try {
    if (static_cast<int>(code) != kShuttingDown) ::dali::cudaResultCheck(code);
  } catch (const std::exception& error) {
    ::dali::glue::warn(error.what());
  }
}
