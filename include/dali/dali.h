/* Headrace's C API: the names, numbers and struct layouts of DALI's (1.53 and 2.4, "v2").
 *
 * Link with -ldali -ldali_operators. It is C99 or C++14, and needs no CUDA toolkit.
 * docs/c-api.md has the rules of ownership, threads and streams; headrace/headrace.h has more
 * calls.
 *
 * Throughout:
 * - A negative result is an error, and daliGetLastErrorMessage says why. A call that fails changes
 *   nothing, but for setting the handle that it would have made to NULL.
 * - A pointer may be NULL only where that is said, or if it is to an array of no elements.
 * - A `const cudaStream_t*` may always be NULL. A pointer to 0 is the legacy default stream.
 */
#ifndef DALI_DALI_H_
#define DALI_DALI_H_

#include <stddef.h>
#include <stdint.h>

#include "dali/core/api_helper.h"
#include "dali/core/dali_data_type.h"
#include "dali/glue/c_types.h"

#define DALI_API DLL_PUBLIC

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Results ---- */

typedef enum {
  DALI_SUCCESS = 0,
  DALI_NO_DATA = 1, /* not an error: what was asked for is absent */
  DALI_NOT_READY = 2,

  DALI_ERROR = INT32_MIN,
  DALI_ERROR_INVALID_HANDLE = INT32_MIN + 1,
  DALI_ERROR_INVALID_ARGUMENT = INT32_MIN + 2,
  DALI_ERROR_INVALID_TYPE = INT32_MIN + 3,
  DALI_ERROR_INVALID_OPERATION = INT32_MIN + 4,
  DALI_ERROR_OUT_OF_RANGE = INT32_MIN + 5,
  DALI_ERROR_INVALID_KEY = INT32_MIN + 6,
  DALI_ERROR_SYSTEM = INT32_MIN + 7,
  DALI_ERROR_PATH_NOT_FOUND = INT32_MIN + 8,
  DALI_ERROR_IO_ERROR = INT32_MIN + 9,
  DALI_ERROR_TIMEOUT = INT32_MIN + 10,
  DALI_ERROR_OUT_OF_MEMORY = INT32_MIN + 0x100,
  DALI_ERROR_INTERNAL = INT32_MIN + 0x200,
  DALI_ERROR_UNLOADING = INT32_MIN + 0x201,
  DALI_ERROR_CUDA_ERROR = INT32_MIN + 0x10000,

  DALI_ERROR_FORCE_INT32 = INT32_MAX
} daliResult_t;

/* This thread's last error. The text lasts until its next one, and is "" if there is none. */
DALI_API daliResult_t daliGetLastError(void);
DALI_API const char* daliGetLastErrorMessage(void);
DALI_API void daliClearLastError(void);

/* Static text; "<invalid>" for a number that is no result. */
DALI_API const char* daliGetErrorName(daliResult_t result);
DALI_API const char* daliGetErrorDescription(daliResult_t result);

/* ---- The library ---- */

/* Counted, and optional: without daliInit, the first call of anything else counts as one. Once the
 * count is back at zero, calls give DALI_ERROR_UNLOADING until the next daliInit. */
DALI_API daliResult_t daliInit(void);
DALI_API daliResult_t daliShutdown(void);

/* Each pipeline grows its own pools in its first iterations, so these two keep nothing: they start
 * CUDA, and fail now if that much memory cannot be had. A device_id of -1 is the current GPU. */
DALI_API daliResult_t daliPreallocateDeviceMemory2(size_t bytes, int device_id);
DALI_API daliResult_t daliPreallocatePinnedMemory2(size_t bytes);

/* Frees the memory that pipelines and tensors keep for reuse. */
DALI_API daliResult_t daliReleaseUnusedMemory2(void);

/* The legacy API took the plain names as symbols, hence the three above. */
#ifndef DALI_C_API_H_
static inline daliResult_t daliPreallocateDeviceMemory(size_t bytes, int device_id) {
  return daliPreallocateDeviceMemory2(bytes, device_id);
}
static inline daliResult_t daliPreallocatePinnedMemory(size_t bytes) {
  return daliPreallocatePinnedMemory2(bytes);
}
static inline daliResult_t daliReleaseUnusedMemory(void) { return daliReleaseUnusedMemory2(); }
#endif

/* ---- Tensors and lists of them ---- */

typedef struct _DALITensor* daliTensor_h;
typedef struct _DALITensorList* daliTensorList_h;

typedef enum {
  DALI_STORAGE_CPU = 0,
  DALI_STORAGE_GPU = 1,
  DALI_STORAGE_FORCE_INT32 = INT32_MAX
} daliStorageDevice_t;

typedef struct _DALIBufferPlacement {
  daliStorageDevice_t device_type;
  int device_id; /* of GPU or pinned memory; plain host memory reports -99999 */
  daliBool pinned;
} daliBufferPlacement_t;

/* Packed row-major data of up to 8 axes. */
typedef struct _DALITensorDesc {
  int ndim;
  const int64_t* shape;
  daliDataType_t dtype;
  const char* layout; /* a letter for each axis, or NULL */
  void* data;
} daliTensorDesc_t;

/* Gives attached memory back. It runs once, on the thread that lets go of the memory last, which
 * may be a pipeline's: first delete_buffer, then destroy_context if there is a context. Any member
 * may be NULL. If `stream` is not NULL, work on the memory may still be queued there. */
typedef struct _DALIDeleter {
  void* deleter_ctx;
  void (*destroy_context)(void* deleter_ctx);
  void (*delete_buffer)(void* deleter_ctx, void* data, const cudaStream_t* stream);
} daliDeleter_t;

typedef enum _DALICopyFlags {
  DALI_COPY_DEFAULT = 0,
  DALI_COPY_USE_KERNEL = 1, /* a hint */
  DALI_COPY_SYNC = 2
} daliCopyFlags_t;

/* A new list has one reference, no samples and no type. Dropping the last reference destroys it.
 * `new_count` may be NULL. */
DALI_API daliResult_t daliTensorListCreate(daliTensorList_h* out, daliBufferPlacement_t placement);
DALI_API daliResult_t daliTensorListIncRef(daliTensorList_h list, int* new_count);
DALI_API daliResult_t daliTensorListDecRef(daliTensorList_h list, int* new_count);
DALI_API daliResult_t daliTensorListRefCount(daliTensorList_h list, int* count);

/* The next three give a list its samples. `shapes` holds num_samples * ndim extents. A NULL layout
 * keeps the present one if ndim stays the same, and "" clears it. */

/* Keeps the memory if the samples fit in it. Attached memory is never replaced. */
DALI_API daliResult_t daliTensorListResize(daliTensorList_h list, int num_samples, int ndim,
                                           const int64_t* shapes, daliDataType_t dtype,
                                           const char* layout);

/* Uses the caller's memory. `offsets` are in bytes from `data`; NULL means back to back. If the
 * call fails, the deleter does not run. */
DALI_API daliResult_t daliTensorListAttachBuffer(daliTensorList_h list, int num_samples, int ndim,
                                                 const int64_t* shapes, daliDataType_t dtype,
                                                 const char* layout, void* data,
                                                 const ptrdiff_t* offsets, daliDeleter_t deleter);

/* The same with memory and a deleter for each sample; `deleters` may be NULL. An ndim of -1,
 * DALI_NO_TYPE and a NULL layout are taken from the first sample. */
DALI_API daliResult_t daliTensorListAttachSamples(daliTensorList_h list, int num_samples, int ndim,
                                                  daliDataType_t dtype, const char* layout,
                                                  const daliTensorDesc_t* samples,
                                                  const daliDeleter_t* deleters);

/* Pointers that a list hands out last until it changes. Absent text reads as NULL, and is set by
 * NULL or "". Each result of GetShape is optional. */
DALI_API daliResult_t daliTensorListGetShape(daliTensorList_h list, int* num_samples, int* ndim,
                                             const int64_t** shapes);
DALI_API daliResult_t daliTensorListGetTensorDesc(daliTensorList_h list, daliTensorDesc_t* desc,
                                                  int sample);
DALI_API daliResult_t daliTensorListGetDType(daliTensorList_h list, daliDataType_t* dtype);
DALI_API daliResult_t daliTensorListGetByteSize(daliTensorList_h list, size_t* bytes);
DALI_API daliResult_t daliTensorListGetBufferPlacement(daliTensorList_h list,
                                                       daliBufferPlacement_t* placement);
DALI_API daliResult_t daliTensorListGetLayout(daliTensorList_h list, const char** layout);
DALI_API daliResult_t daliTensorListSetLayout(daliTensorList_h list, const char* layout);
DALI_API daliResult_t daliTensorListGetSourceInfo(daliTensorList_h list, const char** source,
                                                  int sample);
DALI_API daliResult_t daliTensorListSetSourceInfo(daliTensorList_h list, int sample,
                                                  const char* source);

/* A list's stream is where its data is used: the memory is not reused until that stream is done,
 * so the stream must outlive the memory. Without one (NULL; DALI_NO_DATA) the host's order holds.
 * With `synchronize` the new stream, or the host, first waits for the old one. */
DALI_API daliResult_t daliTensorListSetStream(daliTensorList_h list, const cudaStream_t* stream,
                                              daliBool synchronize);
DALI_API daliResult_t daliTensorListGetStream(daliTensorList_h list, cudaStream_t* stream);

/* An event, owned by the list, that its writer records and that feeding and copying wait for.
 * GetReadyEvent gives DALI_NO_DATA if there is none; for GetOrCreate, `event` may be NULL. */
DALI_API daliResult_t daliTensorListGetReadyEvent(daliTensorList_h list, cudaEvent_t* event);
DALI_API daliResult_t daliTensorListGetOrCreateReadyEvent(daliTensorList_h list,
                                                          cudaEvent_t* event);

/* Packs the samples into `to`. A copy that involves a GPU is queued on `stream`, or else on the
 * list's. It is complete on return if there is neither, or with DALI_COPY_SYNC. */
DALI_API daliResult_t daliTensorListCopyOut(daliTensorList_h list, void* to,
                                            daliBufferPlacement_t placement,
                                            const cudaStream_t* stream, daliCopyFlags_t flags);

/* Samples of one shape that lie back to back, as a new tensor with an outer axis "N". It shares
 * the memory, and may outlive the list. */
DALI_API daliResult_t daliTensorListViewAsTensor(daliTensorList_h list, daliTensor_h* out);

/* A tensor behaves like a list of exactly one sample. A new one has the shape {0}. */
DALI_API daliResult_t daliTensorCreate(daliTensor_h* out, daliBufferPlacement_t placement);
DALI_API daliResult_t daliTensorIncRef(daliTensor_h tensor, int* new_count);
DALI_API daliResult_t daliTensorDecRef(daliTensor_h tensor, int* new_count);
DALI_API daliResult_t daliTensorRefCount(daliTensor_h tensor, int* count);
DALI_API daliResult_t daliTensorResize(daliTensor_h tensor, int ndim, const int64_t* shape,
                                       daliDataType_t dtype, const char* layout);
DALI_API daliResult_t daliTensorAttachBuffer(daliTensor_h tensor, int ndim, const int64_t* shape,
                                             daliDataType_t dtype, const char* layout, void* data,
                                             daliDeleter_t deleter);
DALI_API daliResult_t daliTensorGetShape(daliTensor_h tensor, int* ndim, const int64_t** shape);
DALI_API daliResult_t daliTensorGetDesc(daliTensor_h tensor, daliTensorDesc_t* desc);
DALI_API daliResult_t daliTensorGetDType(daliTensor_h tensor, daliDataType_t* dtype);
DALI_API daliResult_t daliTensorGetByteSize(daliTensor_h tensor, size_t* bytes);
DALI_API daliResult_t daliTensorGetBufferPlacement(daliTensor_h tensor,
                                                   daliBufferPlacement_t* placement);
DALI_API daliResult_t daliTensorGetLayout(daliTensor_h tensor, const char** layout);
DALI_API daliResult_t daliTensorSetLayout(daliTensor_h tensor, const char* layout);
DALI_API daliResult_t daliTensorGetSourceInfo(daliTensor_h tensor, const char** source);
DALI_API daliResult_t daliTensorSetSourceInfo(daliTensor_h tensor, const char* source);
DALI_API daliResult_t daliTensorSetStream(daliTensor_h tensor, const cudaStream_t* stream,
                                          daliBool synchronize);
DALI_API daliResult_t daliTensorGetStream(daliTensor_h tensor, cudaStream_t* stream);
DALI_API daliResult_t daliTensorGetReadyEvent(daliTensor_h tensor, cudaEvent_t* event);
DALI_API daliResult_t daliTensorGetOrCreateReadyEvent(daliTensor_h tensor, cudaEvent_t* event);
DALI_API daliResult_t daliTensorCopyOut(daliTensor_h tensor, void* to,
                                        daliBufferPlacement_t placement, const cudaStream_t* stream,
                                        daliCopyFlags_t flags);

/* ---- Pipelines ---- */

typedef struct _DALIPipeline* daliPipeline_h;

/* Hints that tune DALI's executors. */
typedef enum _DALIExecFlags {
  DALI_EXEC_FLAGS_SET_AFFINITY = 0x01,

  DALI_EXEC_FLAGS_CONCURRENCY_DEFAULT = 0x00,
  DALI_EXEC_FLAGS_CONCURRENCY_NONE = 0x02,
  DALI_EXEC_FLAGS_CONCURRENCY_BACKEND = 0x04,
  DALI_EXEC_FLAGS_CONCURRENCY_FULL = 0x06,
  DALI_EXEC_FLAGS_CONCURRENCY_MASK = 0x0e,

  DALI_EXEC_FLAGS_STREAM_POLICY_DEFAULT = 0x00,
  DALI_EXEC_FLAGS_STREAM_POLICY_SINGLE = 0x10,
  DALI_EXEC_FLAGS_STREAM_POLICY_PER_BACKEND = 0x20,
  DALI_EXEC_FLAGS_STREAM_POLICY_PER_OPERATOR = 0x30,
  DALI_EXEC_FLAGS_STREAM_POLICY_MASK = 0x70,

  DALI_EXEC_FLAGS_FORCE_INT32 = INT32_MAX
} daliExecFlags_t;

/* They must be equal, unless the type is DALI_EXEC_IS_SEPARATED; then the larger counts. */
typedef struct _DALIPrefetchQueueSizes {
  int cpu, gpu;
} daliPrefetchQueueSizes_t;

/* Start from zeros, and use DALI_SET_PARAM: a field counts only if its bit is set. */
typedef struct _DALIPipelineParams {
  __extension__ struct {
    uint64_t max_batch_size_present : 1, num_threads_present : 1, device_id_present : 1,
        seed_present : 1, exec_type_present : 1, exec_flags_present : 1,
        prefetch_queue_depths_present : 1, enable_checkpointing_present : 1,
        enable_memory_stats_present : 1, bytes_per_sample_hint_present : 1;
  };
  int max_batch_size;
  int num_threads;
  int device_id; /* if there is none, or it is negative, a graph that needs a GPU takes the current
                    one */
  int64_t seed;
  daliExecType_t exec_type;
  daliExecFlags_t exec_flags;
  daliPrefetchQueueSizes_t prefetch_queue_depths;
  daliBool enable_checkpointing;
  daliBool enable_memory_stats; /* a hint; no call reads statistics */
  size_t bytes_per_sample_hint;
} daliPipelineParams_t;

#define DALI_SET_PARAM(params, field, ...) \
  do {                                     \
    (params).field = (__VA_ARGS__);        \
    (params).field##_present = 1;          \
  } while (0)

/* The field if it is set, else the last argument. */
#define DALI_GET_PARAM(params, field, ...) \
  (!(params).field##_present ? (__VA_ARGS__) : (params).field)

/* What a pipeline declares about an input or an output. The pipeline owns the text. */
typedef struct _DALIPipelineIODesc {
  const char* name;
  daliStorageDevice_t device;
  __extension__ struct { unsigned dtype_present : 1, ndim_present : 1; };
  daliDataType_t dtype;
  int ndim;
  const char* layout; /* if not declared: NULL for an input, "" for an output */
} daliPipelineIODesc_t;

typedef enum _DALIFeedInputFlags {
  DALI_FEED_INPUT_SYNC = 1, /* always so: a copy is complete when the call returns */
  DALI_FEED_INPUT_FORCE_COPY = 2,
  DALI_FEED_INPUT_NO_COPY = 4,
  DALI_FEED_INPUT_COPY_MASK = 6,
  DALI_FEED_INPUT_USE_COPY_KERNEL = 8, /* a hint */
  DALI_FEED_INPUT_FORCE_INT32 = INT32_MAX
} daliFeedInputFlags_t;

/* Loads what Pipeline.serialize saved; the bytes are not kept. `overrides` win over the file. */
DALI_API daliResult_t daliPipelineDeserialize(daliPipeline_h* out, const void* bytes, size_t size,
                                              const daliPipelineParams_t* overrides);

/* An empty pipeline, for the calls under "Defining a graph". It needs max_batch_size. */
DALI_API daliResult_t daliPipelineCreate(daliPipeline_h* out, const daliPipelineParams_t* params);

/* Abandons the iterations in flight. Outputs that were popped stay valid. */
DALI_API daliResult_t daliPipelineDestroy(daliPipeline_h pipeline);

DALI_API daliResult_t daliPipelineGetOutputCount(daliPipeline_h pipeline, int* count);
DALI_API daliResult_t daliPipelineGetOutputDesc(daliPipeline_h pipeline, daliPipelineIODesc_t* desc,
                                                int index);

/* Once, before all that follows. Makes the operators and starts the threads. */
DALI_API daliResult_t daliPipelineBuild(daliPipeline_h pipeline);

/* Inputs are numbered in order of name. */
DALI_API daliResult_t daliPipelineGetInputCount(daliPipeline_h pipeline, int* count);
DALI_API daliResult_t daliPipelineGetInputDescByIdx(daliPipeline_h pipeline,
                                                    daliPipelineIODesc_t* desc, int index);
DALI_API daliResult_t daliPipelineGetInputDesc(daliPipeline_h pipeline, daliPipelineIODesc_t* desc,
                                               const char* name);

/* Queues a batch. It is copied, unless the flags or the input's `no_copy` say to share it; either
 * way the caller may drop the list at once. It is read after the work on `stream` and on its own
 * stream. `data_id` may be NULL; headracePipelineOutputsGetDataId gives it back. */
DALI_API daliResult_t daliPipelineFeedInput(daliPipeline_h pipeline, const char* name,
                                            daliTensorList_h batch, const char* data_id,
                                            daliFeedInputFlags_t flags, const cudaStream_t* stream);

/* Run schedules one iteration, and Prefetch as many as GetFeedCount says. Neither waits, and an
 * iteration's error comes when it is popped. */
DALI_API daliResult_t daliPipelineRun(daliPipeline_h pipeline);
DALI_API daliResult_t daliPipelinePrefetch(daliPipeline_h pipeline);
DALI_API daliResult_t daliPipelineGetFeedCount(daliPipeline_h pipeline, int* count,
                                               const char* name);

/* ---- Defining a graph ---- */

/* An edge of the graph. Operators are joined by these names, and data is copied wherever a consumer
 * names another device than its producer. */
typedef struct _DALIIODesc {
  const char* name;
  daliStorageDevice_t device_type;
} daliIODesc_t;

/* An argument that takes a value for each sample from an edge. */
typedef struct _DALIArgInputDesc {
  const char* arg_name;
  const char* input_name;
} daliArgInputDesc_t;

/* A constant argument. `dtype` says which member holds it. Enums are DALI_INT32. */
typedef struct _DALIArgDesc {
  const char* name;
  daliDataType_t dtype;
  __extension__ union {
    int64_t ivalue;  /* DALI_INT8 to DALI_INT64, and DALI_BOOL */
    uint64_t uvalue; /* DALI_UINT8 to DALI_UINT64 */
    float fvalue;    /* DALI_FLOAT */
    double dvalue;   /* reserved; DALI_FLOAT64 is refused */
    const char* str; /* DALI_STRING */
    /* An array of int, int64_t, float, bool or const char*, for DALI_INT_VEC, DALI_INT64_VEC,
     * DALI_FLOAT_VEC, DALI_BOOL_VEC and DALI_STRING_VEC. */
    __extension__ struct {
      int64_t size;
      const void* arr;
    };
  };
} daliArgDesc_t;

typedef struct _DALIOperatorDesc {
  const char* schema_name;   /* such as "decoders__Image" for fn.decoders.image */
  const char* instance_name; /* NULL or "" to have one made up */
  daliBackend_t backend;
  int num_inputs, num_outputs, num_args, num_arg_inputs;
  const daliIODesc_t* inputs;
  const daliIODesc_t* outputs;
  const daliArgDesc_t* args;
  const daliArgInputDesc_t* arg_inputs;
} daliOperatorDesc_t;

/* These three come before daliPipelineBuild, and copy all that they are given. An operator is added
 * after those that make its inputs. */
DALI_API daliResult_t daliPipelineAddOperator(daliPipeline_h pipeline,
                                              const daliOperatorDesc_t* desc);

/* An input for daliPipelineFeedInput, and an edge of the same name. */
DALI_API daliResult_t daliPipelineAddExternalInput(daliPipeline_h pipeline,
                                                   const daliPipelineIODesc_t* desc);

/* Replaces the outputs, unless `count` is 0. The build checks that there are such edges. */
DALI_API daliResult_t daliPipelineSetOutputs(daliPipeline_h pipeline, int count,
                                             const daliPipelineIODesc_t* outputs);

/* ---- Outputs ---- */

typedef struct _DALIPipelineOutputs* daliPipelineOutputs_h;

typedef struct _DALIOperatorTrace {
  const char* operator_name;
  const char* trace;
  const char* value;
} daliOperatorTrace_t;

/* Waits for the oldest iteration, and gives its outputs or its error; the pipeline goes on after
 * either. DALI_ERROR_OUT_OF_RANGE means that nothing was scheduled, or an input was not fed. */
DALI_API daliResult_t daliPipelinePopOutputs(daliPipeline_h pipeline, daliPipelineOutputs_h* out);

/* The same, and the GPU lists get `stream`: they may be dropped while it still works on them. */
DALI_API daliResult_t daliPipelinePopOutputsAsync(daliPipeline_h pipeline,
                                                  daliPipelineOutputs_h* out, cudaStream_t stream);

/* In any order, on any thread, and also after the pipeline is gone. */
DALI_API daliResult_t daliPipelineOutputsDestroy(daliPipelineOutputs_h outputs);

/* A new reference to an output, which the caller drops. It may outlive `outputs`. */
DALI_API daliResult_t daliPipelineOutputsGet(daliPipelineOutputs_h outputs, daliTensorList_h* out,
                                             int index);

/* What operators noted in this iteration; it lasts as long as `outputs`. GetTrace gives
 * DALI_NO_DATA and NULL if there is no such operator or trace. */
DALI_API daliResult_t daliPipelineOutputsGetTrace(daliPipelineOutputs_h outputs, const char** value,
                                                  const char* operator_name,
                                                  const char* trace_name);
DALI_API daliResult_t daliPipelineOutputsGetTraces(daliPipelineOutputs_h outputs,
                                                   const daliOperatorTrace_t** traces, int* count);

/* ---- Checkpoints ---- */

typedef struct _DALICheckpoint* daliCheckpoint_h;

typedef struct _DALICheckpointExternalBuffer {
  const char* data;
  size_t size;
} daliCheckpointExternalBuffer_t;

/* Any bytes of the caller's that should travel in a checkpoint. */
typedef struct _DALICheckpointExternalData {
  daliCheckpointExternalBuffer_t pipeline_data, iterator_data;
} daliCheckpointExternalData_t;

/* The state after the last iteration that was popped, with a copy of `extra`, which may be NULL.
 * The pipeline needs enable_checkpointing. */
DALI_API daliResult_t daliPipelineGetCheckpoint(daliPipeline_h pipeline, daliCheckpoint_h* out,
                                                const daliCheckpointExternalData_t* extra);

/* Before the pipeline runs. A checkpoint of another graph or data set is refused. */
DALI_API daliResult_t daliPipelineRestoreCheckpoint(daliPipeline_h pipeline,
                                                    daliCheckpoint_h checkpoint);

/* The format is Headrace's own. The checkpoint owns the bytes that it hands out. */
DALI_API daliResult_t daliPipelineSerializeCheckpoint(daliPipeline_h pipeline,
                                                      daliCheckpoint_h checkpoint,
                                                      const char** bytes, size_t* size);
DALI_API daliResult_t daliPipelineDeserializeCheckpoint(daliPipeline_h pipeline,
                                                        daliCheckpoint_h* out, const char* bytes,
                                                        size_t size);
DALI_API daliResult_t daliCheckpointGetExternalData(daliCheckpoint_h checkpoint,
                                                    daliCheckpointExternalData_t* extra);
DALI_API daliResult_t daliCheckpointDestroy(daliCheckpoint_h checkpoint);

#ifdef __cplusplus
} /* extern "C" */

HEADRACE_FLAG_OPERATORS(daliCopyFlags_t)
HEADRACE_FLAG_OPERATORS(daliExecFlags_t)
HEADRACE_FLAG_OPERATORS(daliFeedInputFlags_t)
#endif

#endif /* DALI_DALI_H_ */
