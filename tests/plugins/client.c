/* Does what its arguments say, in order: "init", "dlopen PATH", "dlclose", and "run PATH", which
 * prints the first number that a saved pipeline gives, or the error. "race PATH" does that on two
 * threads at once. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "dali/dali.h"

daliPipeline_h open_pipeline(const char* path) {
  char bytes[1 << 16];
  const daliPipelineParams_t overrides = {0};
  daliPipeline_h pipeline = NULL;
  FILE* file = fopen(path, "rb");
  if (file == NULL) return NULL;
  daliPipelineDeserialize(&pipeline, bytes, fread(bytes, 1, sizeof bytes, file), &overrides);
  fclose(file);
  return pipeline;
}

static void* run(void* path) {
  daliPipeline_h pipeline = open_pipeline(path);
  daliPipelineOutputs_h outputs = NULL;
  daliTensorList_h batch = NULL;
  daliTensorDesc_t sample;
  if (pipeline == NULL || daliPipelineBuild(pipeline) || daliPipelineRun(pipeline) ||
      daliPipelinePopOutputs(pipeline, &outputs) || daliPipelineOutputsGet(outputs, &batch, 0) ||
      daliTensorListGetTensorDesc(batch, &sample, 0)) {
    printf("%s: %s\n", daliGetErrorName(daliGetLastError()), daliGetLastErrorMessage());
  } else {
    printf("%d\n", *(const int*)sample.data);
  }
  if (batch != NULL) daliTensorListDecRef(batch, NULL);
  if (outputs != NULL) daliPipelineOutputsDestroy(outputs);
  if (pipeline != NULL) daliPipelineDestroy(pipeline);
  return NULL;
}

int main(int argc, char** argv) {
  void* library = NULL;
  for (int i = 1; i < argc; i++) {
    if (strcmp(argv[i], "init") == 0) {
      if (daliInit() != DALI_SUCCESS) return 1;
    } else if (strcmp(argv[i], "dlopen") == 0) {
      library = dlopen(argv[++i], RTLD_LAZY | RTLD_LOCAL);
      if (library == NULL) return 2;
    } else if (strcmp(argv[i], "dlclose") == 0) {
      if (library == NULL || dlclose(library) != 0) return 3;
    } else if (strcmp(argv[i], "race") == 0) {
      pthread_t other = 0;
      if (pthread_create(&other, NULL, run, argv[++i]) != 0) return 4;
      run(argv[i]);
      pthread_join(other, NULL);
    } else {
      run(argv[++i]);
    }
  }
  return 0;
}
