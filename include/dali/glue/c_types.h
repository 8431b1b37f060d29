/* The types that the C API and the legacy one share, so that a program may include both. */
#ifndef DALI_GLUE_C_TYPES_H_
#define DALI_GLUE_C_TYPES_H_

#include <stdint.h>

/* Clients may count on those headers for CUDA's, so it is included wherever it can be found. */
#if defined(__has_include) && !defined(HEADRACE_NO_CUDA_HEADERS)
#if __has_include(<cuda_runtime_api.h>)
#include <cuda_runtime_api.h>
#endif
#endif
#ifndef __DRIVER_TYPES_H__
typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
#endif

/* Where an operator runs. A mixed one reads host memory and writes the GPU's. */
typedef enum _DALIBackend {
  DALI_BACKEND_CPU = 0,
  DALI_BACKEND_GPU = 1,
  DALI_BACKEND_MIXED = 2,
  DALI_BACKEND_FORCE_INT32 = INT32_MAX
} daliBackend_t;

/* Headrace has one executor, which keeps the promises of DALI_EXEC_DYNAMIC under every type. */
typedef enum _DALIExecType {
  DALI_EXEC_SIMPLE = 0,
  DALI_EXEC_IS_PIPELINED = 1,
  DALI_EXEC_IS_ASYNC = 2,
  DALI_EXEC_ASYNC_PIPELINED = 3,
  DALI_EXEC_IS_SEPARATED = 4,
  DALI_EXEC_IS_DYNAMIC = 8,
  DALI_EXEC_DYNAMIC = 11,
  DALI_EXEC_FORCE_INT32 = INT32_MAX
} daliExecType_t;

#ifdef __cplusplus
/* Flags that are combined keep their type. */
#define HEADRACE_FLAG_OPERATORS(Flags)                                                 \
  constexpr Flags operator|(Flags left, Flags right) { return Flags(+left | +right); } \
  constexpr Flags operator&(Flags left, Flags right) { return Flags(+left & +right); }
extern "C++" {
HEADRACE_FLAG_OPERATORS(daliExecType_t)
}
#endif

#endif
