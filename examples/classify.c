/* Feeds photos to a saved pipeline, and prints each output's channel means and the traces.
 *
 *   cc classify.c $(headrace config --cflags --libs) -o classify
 *   ./classify classify_cpu.dali a.jpg b.jpg
 *
 * The pipeline takes encoded files on the input "jpegs", and its first output is float CHW on the
 * CPU. The same source builds and runs on DALI.
 */
#include <stdio.h>
#include <stdlib.h>

#include "dali/dali.h"
#include "dali/operators.h"

enum { kMaxBatchSize = 4 };

static void check(daliResult_t result) {
  if (result >= 0) return;
  fprintf(stderr, "%s: %s\n", daliGetErrorName(result), daliGetLastErrorMessage());
  exit(EXIT_FAILURE);
}

static void* read_file(const char* path, int64_t* size) {
  FILE* file = fopen(path, "rb");
  void* bytes = NULL;
  if (file == NULL || fseek(file, 0, SEEK_END) != 0 || (*size = ftell(file)) < 0 ||
      fseek(file, 0, SEEK_SET) != 0 || (bytes = malloc(*size + 1)) == NULL ||
      fread(bytes, 1, *size, file) != (size_t)*size) {
    perror(path);
    exit(EXIT_FAILURE);
  }
  fclose(file);
  return bytes;
}

static void free_file(void* context, void* bytes, const cudaStream_t* stream) {
  (void)context, (void)stream;
  free(bytes);
}

static daliPipeline_h load_pipeline(const char* path) {
  int64_t size = 0;
  void* bytes = read_file(path, &size);
  daliPipelineParams_t overrides = {0};
  DALI_SET_PARAM(overrides, max_batch_size, kMaxBatchSize);
  daliPipeline_h pipeline = NULL;
  check(daliPipelineDeserialize(&pipeline, bytes, size, &overrides));
  free(bytes);
  check(daliPipelineBuild(pipeline));
  return pipeline;
}

/* The pipeline shares the files' memory, and frees it when it is done. */
static void feed(daliPipeline_h pipeline, char** paths, int count) {
  int64_t sizes[kMaxBatchSize];
  daliTensorDesc_t files[kMaxBatchSize];
  daliDeleter_t deleters[kMaxBatchSize];
  for (int i = 0; i < count; i++) {
    files[i] = (daliTensorDesc_t){1, &sizes[i], DALI_UINT8, NULL, read_file(paths[i], &sizes[i])};
    deleters[i] = (daliDeleter_t){.delete_buffer = free_file};
  }
  daliTensorList_h batch = NULL;
  check(daliTensorListCreate(&batch, (daliBufferPlacement_t){.device_type = DALI_STORAGE_CPU}));
  check(daliTensorListAttachSamples(batch, count, 1, DALI_UINT8, "", files, deleters));
  for (int i = 0; i < count; i++) check(daliTensorListSetSourceInfo(batch, i, paths[i]));
  check(daliPipelineFeedInput(pipeline, "jpegs", batch, NULL, DALI_FEED_INPUT_NO_COPY, NULL));
  check(daliTensorListDecRef(batch, NULL));
}

static void print_means(daliPipelineOutputs_h outputs, char** paths, int count) {
  daliTensorList_h images = NULL;
  daliBufferPlacement_t placement;
  check(daliPipelineOutputsGet(outputs, &images, 0));
  check(daliTensorListGetBufferPlacement(images, &placement));
  for (int i = 0; i < count; i++) {
    daliTensorDesc_t image;
    check(daliTensorListGetTensorDesc(images, &image, i));
    if (placement.device_type != DALI_STORAGE_CPU || image.dtype != DALI_FLOAT || image.ndim != 3) {
      fprintf(stderr, "the pipeline's first output must be float CHW, on the CPU\n");
      exit(EXIT_FAILURE);
    }
    const int64_t area = image.shape[1] * image.shape[2];
    const float* next = image.data;
    printf("%s: means", paths[i]);
    for (int64_t channel = 0; channel < image.shape[0]; channel++) {
      double sum = 0;
      for (int64_t pixel = 0; pixel < area; pixel++) sum += *next++;
      printf(" %.3f", sum / (double)area);
    }
    printf("\n");
  }
  check(daliTensorListDecRef(images, NULL));
}

static void print_traces(daliPipelineOutputs_h outputs) {
  const daliOperatorTrace_t* traces = NULL;
  int count = 0;
  check(daliPipelineOutputsGetTraces(outputs, &traces, &count));
  for (int i = 0; i < count; i++) {
    printf("trace %s.%s = %s\n", traces[i].operator_name, traces[i].trace, traces[i].value);
  }
}

int main(int argc, char** argv) {
  if (argc < 3) {
    fprintf(stderr, "usage: %s PIPELINE PHOTO...\n", argv[0]);
    return 2;
  }
  daliInitOperators();
  daliPipeline_h pipeline = load_pipeline(argv[1]);
  for (int first = 2; first < argc; first += kMaxBatchSize) {
    const int count = argc - first < kMaxBatchSize ? argc - first : kMaxBatchSize;
    feed(pipeline, argv + first, count);
    check(daliPipelineRun(pipeline));
    daliPipelineOutputs_h outputs = NULL;
    check(daliPipelinePopOutputs(pipeline, &outputs));
    print_means(outputs, argv + first, count);
    print_traces(outputs);
    check(daliPipelineOutputsDestroy(outputs));
  }
  check(daliPipelineDestroy(pipeline));
  return 0;
}
