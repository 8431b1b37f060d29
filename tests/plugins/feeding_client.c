/* Loads a plugin and a saved pipeline, feeds the numbers 0 to 4 to its input "in", and prints the
 * batches until that says it is depleted. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "headrace/headrace.h"

static void check(daliResult_t result) {
  if (result == DALI_SUCCESS) return;
  fprintf(stderr, "%s\n", daliGetLastErrorMessage());
  exit(1);
}

static void feed(daliPipeline_h pipeline) {
  static int numbers[] = {0, 1, 2, 3, 4};
  static const int64_t extents[] = {1, 1, 1, 1, 1};
  const daliDeleter_t none = {0};
  daliTensorList_h batch = NULL;
  check(daliTensorListCreate(&batch, (daliBufferPlacement_t){.device_type = DALI_STORAGE_CPU}));
  check(daliTensorListAttachBuffer(batch, 5, 1, extents, DALI_INT32, "N", numbers, NULL, none));
  check(daliPipelineFeedInput(pipeline, "in", batch, "deck", DALI_FEED_INPUT_NO_COPY, NULL));
  check(daliTensorListDecRef(batch, NULL));
}

int main(int argc, char** argv) {
  static char bytes[1 << 16];
  FILE* file = argc == 3 ? fopen(argv[2], "rb") : NULL;
  if (file == NULL) return 2;
  const size_t size = fread(bytes, 1, sizeof bytes, file);
  fclose(file);

  const daliPipelineParams_t overrides = {0};
  daliPipeline_h pipeline = NULL;
  daliPipelineIODesc_t input;
  check(headraceLoadLibrary(argv[1], false, false));
  check(daliPipelineDeserialize(&pipeline, bytes, size, &overrides));
  check(daliPipelineBuild(pipeline));
  check(daliPipelineGetInputDesc(pipeline, &input, "in"));
  printf("%s %d %s\n", daliDataTypeName(input.dtype), input.ndim, input.layout);
  feed(pipeline);

  for (int is_depleted = 0; !is_depleted;) {
    daliPipelineOutputs_h outputs = NULL;
    daliTensorList_h batch = NULL;
    const char* trace = NULL;
    int count = 0;
    check(daliPipelineRun(pipeline));
    check(daliPipelinePopOutputs(pipeline, &outputs));
    check(daliPipelineOutputsGet(outputs, &batch, 0));
    check(daliTensorListGetShape(batch, &count, NULL, NULL));
    for (int i = 0; i < count; i++) {
      daliTensorDesc_t sample;
      check(daliTensorListGetTensorDesc(batch, &sample, i));
      printf("%d ", *(const int*)sample.data);
    }
    if (daliPipelineOutputsGetTrace(outputs, &trace, "in", "id") == DALI_SUCCESS) {
      printf("%s ", trace);
    }
    check(daliPipelineOutputsGetTrace(outputs, &trace, "in", "depleted"));
    printf("%s\n", trace);
    is_depleted = strcmp(trace, "true") == 0;
    check(daliTensorListDecRef(batch, NULL));
    check(daliPipelineOutputsDestroy(outputs));
  }
  check(daliPipelineDestroy(pipeline));
  return 0;
}
