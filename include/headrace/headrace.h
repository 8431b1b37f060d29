/* What Headrace adds to DALI's C API. The conventions and the link line are those of dali/dali.h.
 */
#ifndef HEADRACE_HEADRACE_H_
#define HEADRACE_HEADRACE_H_

#include "dali/dali.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The release of the library that is running, such as "0.1.0". */
DALI_API const char* headraceGetVersion(void);

/* ---- Plugins ---- */

/* Load a plugin before deserializing a pipeline that uses it; it is never unloaded. With
 * `global_symbols` later plugins may use its symbols. With `allow_fail` a failure is a warning. */
DALI_API daliResult_t headraceLoadLibrary(const char* path, daliBool global_symbols,
                                          daliBool allow_fail);

/* Each libdali_*.so under a folder, in order of path; nothing if there is no such folder. */
DALI_API daliResult_t headraceLoadDirectory(const char* path, daliBool global_symbols,
                                            daliBool allow_fail);

/* What DALI_PRELOAD_PLUGINS lists, or else the folder `plugin` beside the library. It acts once for
 * each value of that variable, and only warns of failures. daliInit calls it. */
DALI_API daliResult_t headraceLoadDefaultPlugins(void);

/* ---- Pipelines ---- */

/* daliPipelinePopOutputs, or with a stream daliPipelinePopOutputsAsync, that waits no longer than
 * `seconds`. After DALI_ERROR_TIMEOUT the iteration is still there to be popped. */
DALI_API daliResult_t headracePipelinePopOutputsTimeout(daliPipeline_h pipeline,
                                                        daliPipelineOutputs_h* out, double seconds,
                                                        const cudaStream_t* stream);

/* The data_id of the batch that this iteration took from an input; it lasts as long as `outputs`.
 * DALI_NO_DATA and NULL if there was none. */
DALI_API daliResult_t headracePipelineOutputsGetDataId(daliPipelineOutputs_h outputs,
                                                       const char** data_id,
                                                       const char* input_name);

typedef struct headraceReaderDesc {
  const char* name;          /* the pipeline owns it */
  int64_t epoch_size;        /* samples in all shards together */
  int64_t epoch_size_padded; /* the same, with the padding that makes the shards equal */
  int num_shards;
  int shard_id;
  daliBool pad_last_batch;
  daliBool stick_to_shard;
} headraceReaderDesc_t;

/* After daliPipelineBuild. Readers are numbered in order of name. */
DALI_API daliResult_t headracePipelineGetReaderCount(daliPipeline_h pipeline, int* count);
DALI_API daliResult_t headracePipelineGetReaderDescByIdx(daliPipeline_h pipeline,
                                                         headraceReaderDesc_t* desc, int index);
DALI_API daliResult_t headracePipelineGetReaderDesc(daliPipeline_h pipeline,
                                                    headraceReaderDesc_t* desc, const char* name);

/* ---- Checkpoints in files ---- */

/* Even after a crash or a power cut, `path` holds either its old content or the whole checkpoint.
 */
DALI_API daliResult_t headraceCheckpointSave(daliCheckpoint_h checkpoint, const char* path);
DALI_API daliResult_t headraceCheckpointLoad(daliCheckpoint_h* out, const char* path);

/* ---- DLPack ---- */

struct DLManagedTensor;
struct DLManagedTensorVersioned;

/* One sample as a new tensor, for lists that daliTensorListViewAsTensor cannot take. It shares the
 * memory, and may outlive the list. */
DALI_API daliResult_t headraceTensorListViewSample(daliTensorList_h list, daliTensor_h* out,
                                                   int sample);

/* The tensor's memory, kept alive until the result's deleter is called. It is to be used on the
 * tensor's stream, so set that to the consumer's first. The second is for DLPack 1.0 and later. */
DALI_API daliResult_t headraceTensorToDLPack(daliTensor_h tensor, struct DLManagedTensor** out);
DALI_API daliResult_t headraceTensorToDLPackVersioned(daliTensor_h tensor,
                                                      struct DLManagedTensorVersioned** out);

#ifdef __cplusplus
}
#endif

#endif /* HEADRACE_HEADRACE_H_ */
