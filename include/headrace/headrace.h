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

/* ---- Defining a graph ---- */

/* Start from zeros, and set `struct_size` to the struct's size. */
typedef struct headraceOperatorOptions {
  size_t struct_size;
  daliBool infer_backend; /* use the GPU if an input is there, in place of the given backend */
  const char* seed_group; /* operators of one group draw the same random numbers; may be NULL */

  /* For error messages, and all optional: the operator as its user calls it, and where. */
  const char* display_name;
  const char* file;
  int line;
  const char* function;
} headraceOperatorOptions_t;

/* daliPipelineAddOperator for front ends. If `desc` lists no outputs, they are counted and named,
 * and an input on the GPU is refused where the operator reads from the host. `outputs` lasts until
 * the next operator is added. It and `num_outputs` may be NULL. */
DALI_API daliResult_t headracePipelineAddOperator(daliPipeline_h pipeline,
                                                  const daliOperatorDesc_t* desc,
                                                  const headraceOperatorOptions_t* options,
                                                  const daliIODesc_t** outputs, int* num_outputs);

/* Before the build. It changes those that are set. */
DALI_API daliResult_t headracePipelineSetParams(daliPipeline_h pipeline,
                                                const daliPipelineParams_t* params);

/* Before the build. Samples that cannot be read or decoded are then replaced, until more than
 * `max_skipped` have failed. */
DALI_API daliResult_t headracePipelineSkipBadSamples(daliPipeline_h pipeline, int max_skipped);

/* For daliPipelineDeserialize. The bytes last until this is next called on the pipeline. */
DALI_API daliResult_t headracePipelineSerialize(daliPipeline_h pipeline, const char** bytes,
                                                size_t* size);

/* Whether the bytes have the form of a saved pipeline. Its operators need not be known. */
DALI_API daliBool headraceIsSavedPipeline(const void* bytes, size_t size);

/* ---- Pipelines ---- */

/* The parameters that are set. After the build the seed is, and the device if a GPU is used. */
DALI_API daliResult_t headracePipelineGetParams(daliPipeline_h pipeline,
                                                daliPipelineParams_t* params);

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

/* ---- Loaders ---- */

/* Runs a pipeline in exact epochs, which ranks share so that each sample comes once. It gives the
 * batches of Python's headrace.Loader, and has the same state. Use it on one thread at a time. */
typedef struct headraceLoader* headraceLoader_h;

typedef enum headraceChoice {
  HEADRACE_DEFAULT = 0,
  HEADRACE_YES = 1,
  HEADRACE_NO = 2,
  HEADRACE_CHOICE_FORCE_INT32 = INT32_MAX
} headraceChoice_t;

/* Start from zeros, and set `struct_size` to the struct's size. */
typedef struct headraceLoaderParams {
  size_t struct_size;
  uint64_t seed;            /* the same on all ranks */
  headraceChoice_t shuffle; /* by default, if the reader asks to or samples are weighted */

  /* All ranks take the same number of steps, and a skipped sample is replaced. Otherwise no sample
   * is ever repeated. By default, if samples are shuffled. */
  headraceChoice_t training;
  daliBool drop_last; /* leave out the samples that do not fill a step on all ranks */
  int rank;
  int world_size; /* 0 counts as 1 */

  /* Draws samples with replacement: so that all classes are equally likely, or by these weights. */
  daliBool balanced;
  const double* weights;
  int64_t num_weights;

  /* Shuffles blocks of neighbouring records, and then samples in windows of that many. By default,
   * for remote and compressed shards and for manifests, in windows of about 256 MB. */
  headraceChoice_t block_shuffle;
  int64_t shuffle_window;
  int64_t steps_per_epoch; /* with 0, an epoch has each sample once */
} headraceLoaderParams_t;

/* The pipeline must be built, not yet run, and have readers that are not sharded. From now on only
 * this loader runs it. The two may be destroyed in any order. */
DALI_API daliResult_t headraceLoaderCreate(headraceLoader_h* out, daliPipeline_h pipeline,
                                           const headraceLoaderParams_t* params);
DALI_API daliResult_t headraceLoaderDestroy(headraceLoader_h loader);

/* This rank's steps in a whole epoch. */
DALI_API daliResult_t headraceLoaderGetNumSteps(headraceLoader_h loader, int64_t* count);

/* The next step's outputs, with `stream` as for daliPipelinePopOutputsAsync. A step that fails
 * counts as taken. At the end of an epoch it gives DALI_NO_DATA and NULL, and moves to the next. */
DALI_API daliResult_t headraceLoaderNext(headraceLoader_h loader, daliPipelineOutputs_h* out,
                                         const cudaStream_t* stream);

/* The epoch under way. SetEpoch goes to the start of one, unless a state has just been loaded that
 * is in it. */
DALI_API daliResult_t headraceLoaderGetEpoch(headraceLoader_h loader, int64_t* epoch);
DALI_API daliResult_t headraceLoaderSetEpoch(headraceLoader_h loader, int64_t epoch);

/* Where the loader is after its last step, as a JSON object that lasts until the next GetState. It
 * is the same on all ranks, and may be loaded with other ranks, batch sizes and threads. */
DALI_API daliResult_t headraceLoaderGetState(headraceLoader_h loader, const char** json);
DALI_API daliResult_t headraceLoaderSetState(headraceLoader_h loader, const char* json);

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
