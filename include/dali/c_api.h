/* DALI's legacy C API, for the clients that use it. New programs should use dali/dali.h.
 *
 * Link with -ldali -ldali_operators. Throughout:
 * - A call that fails throws dali::DALIException, which is a std::runtime_error, and leaves the
 *   pipeline usable. A client in C cannot catch that, and is ended with the message.
 * - Calls on one pipeline must not overlap, except that one thread may feed while another runs.
 * - Text belongs to the pipeline, and a trace to the current outputs.
 */
#ifndef DALI_C_API_H_
#define DALI_C_API_H_

#include <inttypes.h>
#include <stddef.h>

#include "dali/core/api_helper.h"
#include "dali/core/dali_data_type.h"
#include "dali/glue/c_types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct DALIPipeline* daliPipelineHandle;
typedef daliBackend_t dali_backend_t;
typedef daliDataType_t dali_data_type_t;
typedef daliExecType_t dali_exec_flags_t;

typedef enum { CPU = 0, GPU = 1 } device_type_t;

/* Flags for feeding and for copying outputs. */
enum {
  DALI_ext_default = 0,
  DALI_ext_force_sync = 1,    /* the copy is complete on return */
  DALI_ext_pinned = 2,        /* the host memory is page-locked, and used in the stream's order */
  DALI_use_copy_kernel = 4,   /* a hint */
  DALI_ext_force_copy = 8,    /* whatever the input's `no_copy` says */
  DALI_ext_force_no_copy = 16 /* the memory must stay as it is until the outputs are released */
};

/* ---- The library ---- */

DLL_PUBLIC void daliInitialize(void);

/* As headraceLoadLibrary, headraceLoadDirectory and headraceLoadDefaultPlugins. */
DLL_PUBLIC void daliLoadLibrary(const char* path);
DLL_PUBLIC void daliLoadPluginDirectory(const char* path);
DLL_PUBLIC void daliLoadDefaultPlugins(void);

/* As in dali/dali.h, which has these three too. The last two give 0, or -1 for too little memory.
 */
#ifndef DALI_DALI_H_
DLL_PUBLIC void daliReleaseUnusedMemory(void);
DLL_PUBLIC int daliPreallocateDeviceMemory(size_t bytes, int device_id);
DLL_PUBLIC int daliPreallocatePinnedMemory(size_t bytes);
#endif

/* These are malloc and free. */
DLL_PUBLIC void* daliAlloc(size_t bytes);
DLL_PUBLIC void daliFree(void* memory);

/* ---- Pipelines ---- */

/* Each loads a saved pipeline and builds it. A negative batch size, number of threads or device
 * keeps the saved one. A separated executor takes the CPU's and the GPU's depth, and any other
 * `prefetch_depth`. */
DLL_PUBLIC void daliCreatePipeline(daliPipelineHandle* out, const char* bytes, int size,
                                   int max_batch_size, int num_threads, int device_id,
                                   int separated, int prefetch_depth, int cpu_depth, int gpu_depth,
                                   int enable_memory_stats);
DLL_PUBLIC void daliCreatePipeline2(daliPipelineHandle* out, const char* bytes, int size,
                                    int max_batch_size, int num_threads, int device_id,
                                    int pipelined, int asynchronous, int separated,
                                    int prefetch_depth, int cpu_depth, int gpu_depth,
                                    int enable_memory_stats);
DLL_PUBLIC void daliCreatePipeline3(daliPipelineHandle* out, const char* bytes, int size,
                                    int max_batch_size, int num_threads, int device_id,
                                    dali_exec_flags_t flags, int prefetch_depth, int cpu_depth,
                                    int gpu_depth, int enable_memory_stats);

/* The same with all that was saved, except that the prefetch depth is 2, as in DALI. */
DLL_PUBLIC void daliDeserializeDefault(daliPipelineHandle* out, const char* bytes, int size);

/* 0 if the bytes have the form of a saved pipeline, and else 1. */
DLL_PUBLIC int daliIsDeserializable(const char* bytes, int size);

/* Sets the handle to NULL. It does nothing if that is NULL already. */
DLL_PUBLIC void daliDeletePipeline(daliPipelineHandle* pipeline);

DLL_PUBLIC int daliGetMaxBatchSize(daliPipelineHandle* pipeline);
DLL_PUBLIC dali_backend_t daliGetOperatorBackend(daliPipelineHandle* pipeline, const char* name);

/* What the pipeline declares of its outputs. A rank that is not declared is (size_t)-1. */
DLL_PUBLIC unsigned daliGetNumOutput(daliPipelineHandle* pipeline);
DLL_PUBLIC const char* daliGetOutputName(daliPipelineHandle* pipeline, int output);
DLL_PUBLIC device_type_t daliGetOutputDevice(daliPipelineHandle* pipeline, int output);
DLL_PUBLIC size_t daliGetDeclaredOutputNdim(daliPipelineHandle* pipeline, int output);
DLL_PUBLIC dali_data_type_t daliGetDeclaredOutputDtype(daliPipelineHandle* pipeline, int output);

typedef struct {
  int64_t epoch_size;        /* samples in all shards together */
  int64_t epoch_size_padded; /* the same, with the padding that makes the shards equal */
  int number_of_shards;
  int shard_id;
  int pad_last_batch;
  int stick_to_shard;
} daliReaderMetadata;

/* Every field is -1 if no reader has that name. */
DLL_PUBLIC void daliGetReaderMetadata(daliPipelineHandle* pipeline, const char* name,
                                      daliReaderMetadata* meta);

/* The most bytes that each of an operator's outputs has taken, for a batch and for one sample. */
typedef struct {
  char* operator_name; /* after "CPU_", "GPU_" or "MIXED_" */
  size_t out_num;
  size_t* real_size;
  size_t* max_real_size;
  size_t* reserved; /* the same two again */
  size_t* max_reserved;
} daliExecutorMetadata;

/* There are none without `enable_memory_stats`. */
DLL_PUBLIC void daliGetExecutorMetadata(daliPipelineHandle* pipeline,
                                        daliExecutorMetadata** operators, size_t* count);
DLL_PUBLIC void daliFreeExecutorMetadata(daliExecutorMetadata* operators, size_t count);

/* ---- Inputs ---- */

/* Inputs are numbered in order of name. What one does not declare is "", DALI_NO_TYPE or -1. */
DLL_PUBLIC int daliGetNumExternalInput(daliPipelineHandle* pipeline);
DLL_PUBLIC const char* daliGetExternalInputName(daliPipelineHandle* pipeline, int input);
DLL_PUBLIC const char* daliGetExternalInputLayout(daliPipelineHandle* pipeline, const char* name);
DLL_PUBLIC dali_data_type_t daliGetExternalInputType(daliPipelineHandle* pipeline,
                                                     const char* name);
DLL_PUBLIC int daliGetExternalInputNdim(daliPipelineHandle* pipeline, const char* name);

/* How many batches daliPrefetch takes from the input. */
DLL_PUBLIC int daliInputFeedCount(daliPipelineHandle* pipeline, const char* name);

/* These two hold for the input's next batch only. Without them it is a full one, with no id. */
DLL_PUBLIC void daliSetExternalInputBatchSize(daliPipelineHandle* pipeline, const char* name,
                                              int batch_size);
DLL_PUBLIC void daliSetExternalInputDataId(daliPipelineHandle* pipeline, const char* name,
                                           const char* data_id);

/* Each feeds a batch, whose samples lie back to back or, for "Tensors", have a pointer each.
 * `shapes` holds `ndim` extents for each sample, and `layout` may be NULL. GPU data is on the
 * pipeline's GPU. With "Async" it is read after the work on `stream`. */
DLL_PUBLIC void daliSetExternalInput(daliPipelineHandle* pipeline, const char* name,
                                     device_type_t device, const void* data, dali_data_type_t dtype,
                                     const int64_t* shapes, int ndim, const char* layout,
                                     unsigned flags);
DLL_PUBLIC void daliSetExternalInputAsync(daliPipelineHandle* pipeline, const char* name,
                                          device_type_t device, const void* data,
                                          dali_data_type_t dtype, const int64_t* shapes, int ndim,
                                          const char* layout, cudaStream_t stream, unsigned flags);
DLL_PUBLIC void daliSetExternalInputTensors(daliPipelineHandle* pipeline, const char* name,
                                            device_type_t device, const void* const* samples,
                                            dali_data_type_t dtype, const int64_t* shapes,
                                            int64_t ndim, const char* layout, unsigned flags);
DLL_PUBLIC void daliSetExternalInputTensorsAsync(daliPipelineHandle* pipeline, const char* name,
                                                 device_type_t device, const void* const* samples,
                                                 dali_data_type_t dtype, const int64_t* shapes,
                                                 int64_t ndim, const char* layout,
                                                 cudaStream_t stream, unsigned flags);

/* ---- Running ---- */

/* daliRun schedules one iteration, and the others as many as the pipeline's prefetch depth. They
 * warn if they are given another depth. */
DLL_PUBLIC void daliRun(daliPipelineHandle* pipeline);
DLL_PUBLIC void daliPrefetch(daliPipelineHandle* pipeline);
DLL_PUBLIC void daliPrefetchUniform(daliPipelineHandle* pipeline, int depth);
DLL_PUBLIC void daliPrefetchSeparate(daliPipelineHandle* pipeline, int cpu_depth, int gpu_depth);

/* These two wait for the oldest iteration, whose outputs become the current ones. */
DLL_PUBLIC void daliOutput(daliPipelineHandle* pipeline);
DLL_PUBLIC void daliShareOutput(daliPipelineHandle* pipeline);

/* Lets go of the current outputs, if there are any. Copies that are still queued are safe. */
DLL_PUBLIC void daliOutputRelease(daliPipelineHandle* pipeline);

/* ---- The current outputs ---- */

DLL_PUBLIC dali_data_type_t daliTypeAt(daliPipelineHandle* pipeline, int output);
DLL_PUBLIC size_t daliNumTensors(daliPipelineHandle* pipeline, int output);
DLL_PUBLIC size_t daliNumElements(daliPipelineHandle* pipeline, int output);
DLL_PUBLIC size_t daliTensorSize(daliPipelineHandle* pipeline, int output); /* in bytes */
DLL_PUBLIC size_t daliMaxDimTensors(daliPipelineHandle* pipeline, int output);
DLL_PUBLIC int64_t daliOutputHasUniformShape(daliPipelineHandle* pipeline, int output);

/* Extents and then a 0, which the caller frees. daliShapeAt gives the number of samples and then
 * the first one's shape. */
DLL_PUBLIC int64_t* daliShapeAt(daliPipelineHandle* pipeline, int output);
DLL_PUBLIC int64_t* daliShapeAtSample(daliPipelineHandle* pipeline, int output, int sample);

/* A trace that is absent gives 0, and NULL. */
DLL_PUBLIC int daliHasOperatorTrace(daliPipelineHandle* pipeline, const char* operator_name,
                                    const char* trace_name);
DLL_PUBLIC const char* daliGetOperatorTrace(daliPipelineHandle* pipeline, const char* operator_name,
                                            const char* trace_name);

/* Copies the samples back to back, or each to its own place; a NULL place leaves its sample out. A
 * copy that involves a GPU is queued on `stream`. */
DLL_PUBLIC void daliOutputCopy(daliPipelineHandle* pipeline, void* to, int output,
                               device_type_t device, cudaStream_t stream, unsigned flags);
DLL_PUBLIC void daliOutputCopySamples(daliPipelineHandle* pipeline, void** to, int output,
                                      device_type_t device, cudaStream_t stream, unsigned flags);

/* Old names of daliOutputCopy. */
DLL_PUBLIC void daliCopyTensorNTo(daliPipelineHandle* pipeline, void* to, int output,
                                  device_type_t device, cudaStream_t stream, int non_blocking);
DLL_PUBLIC void daliCopyTensorListNTo(daliPipelineHandle* pipeline, void* to, int output,
                                      device_type_t device, cudaStream_t stream, int non_blocking);

/* ---- Checkpoints ---- */

typedef struct daliExternalContextField {
  char* data;
  size_t size;
} daliExternalContextField;

/* Any bytes of the caller's that should travel in a checkpoint. */
typedef struct {
  daliExternalContextField pipeline_data, iterator_data;
} daliExternalContextCheckpoint;

/* `extra` may be NULL in these two. Free the bytes with daliFree, and what a restore puts into
 * `extra` with daliDestroyExternalContextCheckpoint. */
DLL_PUBLIC void daliGetSerializedCheckpoint(daliPipelineHandle* pipeline,
                                            const daliExternalContextCheckpoint* extra,
                                            char** bytes, size_t* size);
DLL_PUBLIC void daliRestoreFromSerializedCheckpoint(daliPipelineHandle* pipeline, const char* bytes,
                                                    size_t size,
                                                    daliExternalContextCheckpoint* extra);
DLL_PUBLIC void daliDestroyExternalContextCheckpoint(daliExternalContextCheckpoint* extra);

#ifdef __cplusplus
}
#endif

#endif /* DALI_C_API_H_ */
