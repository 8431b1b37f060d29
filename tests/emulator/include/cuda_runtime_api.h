// The part of CUDA's runtime that Headrace calls, for one emulated GPU. All work is done by the
// time that a call returns, so streams and events do nothing.
#pragma once

#include <cstddef>

struct CUstream_st;
struct CUevent_st;
using cudaStream_t = CUstream_st*;
using cudaEvent_t = CUevent_st*;

enum cudaError_t {
  cudaSuccess,
  cudaErrorMemoryAllocation,
  cudaErrorInvalidConfiguration,
  cudaErrorNotReady,
};
enum cudaMemoryType { cudaMemoryTypeUnregistered, cudaMemoryTypeDevice, cudaMemoryTypeManaged };
enum {
  cudaDevAttrComputeCapabilityMajor,
  cudaDevAttrComputeCapabilityMinor,
  cudaEnableDefault,
  cudaEventBlockingSync,
  cudaEventDefault,
  cudaEventDisableTiming,
  cudaFuncAttributeMaxDynamicSharedMemorySize,
  cudaHostAllocPortable,
  cudaHostRegisterPortable,
  cudaMemcpyDefault,
  cudaStreamNonBlocking,
};

struct cudaPointerAttributes {
  cudaMemoryType type;
  int device;
};

cudaError_t cudaGetLastError();
const char* cudaGetErrorName(cudaError_t error);
inline const char* cudaGetErrorString(cudaError_t error) { return cudaGetErrorName(error); }

cudaError_t cudaMalloc(void** pointer, size_t bytes);
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags);
cudaError_t cudaFree(void* pointer);
cudaError_t cudaFreeHost(void* pointer);
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, int kind, cudaStream_t);
cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t);
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer);

cudaError_t cudaGetDeviceCount(int* count);
inline cudaError_t cudaGetDevice(int* device) { return *device = 0, cudaSuccess; }
inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return *stream = reinterpret_cast<cudaStream_t>(new char), cudaSuccess;
}
inline cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return delete reinterpret_cast<char*>(stream), cudaSuccess;
}

// Kernels would not know the memory for pinned.
inline cudaError_t cudaHostRegister(void* /*pages*/, size_t /*bytes*/, unsigned /*flags*/) {
  return cudaErrorMemoryAllocation;
}

enum cudaStreamCaptureMode { cudaStreamCaptureModeGlobal, cudaStreamCaptureModeRelaxed = 2 };

constexpr auto kDoNothing = [](auto&&...) { return cudaSuccess; };
constexpr auto cudaDeviceGetAttribute = kDoNothing, cudaDriverGetVersion = kDoNothing,
               cudaEventCreateWithFlags = kDoNothing, cudaEventDestroy = kDoNothing,
               cudaEventElapsedTime = kDoNothing, cudaEventQuery = kDoNothing,
               cudaEventRecord = kDoNothing, cudaEventSynchronize = kDoNothing,
               cudaFuncSetAttribute = kDoNothing, cudaGetDriverEntryPointByVersion = kDoNothing,
               cudaHostGetDevicePointer = kDoNothing, cudaHostUnregister = kDoNothing,
               cudaSetDevice = kDoNothing, cudaThreadExchangeStreamCaptureMode = kDoNothing,
               cudaStreamSynchronize = kDoNothing, cudaStreamWaitEvent = kDoNothing;
