/* Times rounds of feed, run, pop, get and destroy, one sample each, through the C API alone.
 * c_client.sh builds it against Headrace and against DALI.
 *
 *   c_client PIPELINE ROUNDS [PHOTO]
 *
 * A photo goes to the input "jpegs"; without one, a 32 x 32 RGB image goes to "images".
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "dali/dali.h"
#include "dali/operators.h"

static void check(daliResult_t result) {
  if (result >= 0) return;
  fprintf(stderr, "%s: %s\n", daliGetErrorName(result), daliGetLastErrorMessage());
  exit(EXIT_FAILURE);
}

static void* read_file(const char* path, int64_t* size) {
  enum { kLargestFile = 1 << 26 };
  FILE* file = fopen(path, "rb");
  if (file == NULL) perror(path), exit(EXIT_FAILURE);
  void* bytes = malloc(kLargestFile);
  *size = (int64_t)fread(bytes, 1, kLargestFile, file);
  fclose(file);
  return bytes;
}

static double microseconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static long resident_kilobytes(void) {
  long kilobytes = 0;
  char line[256];
  FILE* status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status) && sscanf(line, "VmRSS: %ld", &kilobytes) != 1) continue;
  fclose(status);
  return kilobytes;
}

static int ascending(const void* left, const void* right) {
  const double a = *(const double*)left, b = *(const double*)right;
  return (a > b) - (a < b);
}

static void run_round(daliPipeline_h pipeline, const char* input, daliTensorList_h batch) {
  daliPipelineOutputs_h outputs = NULL;
  daliTensorList_h first = NULL;
  check(daliPipelineFeedInput(pipeline, input, batch, NULL, 0, NULL));
  check(daliPipelineRun(pipeline));
  check(daliPipelinePopOutputs(pipeline, &outputs));
  check(daliPipelineOutputsGet(outputs, &first, 0));
  check(daliTensorListDecRef(first, NULL));
  check(daliPipelineOutputsDestroy(outputs));
}

int main(int argc, char** argv) {
  const long rounds = argc > 2 ? atol(argv[2]) : 0;
  if (rounds < 1) return fprintf(stderr, "usage: %s PIPELINE ROUNDS [PHOTO]\n", argv[0]), 2;
  daliInitOperators();

  int64_t size = 0;
  const void* saved = read_file(argv[1], &size);
  const daliPipelineParams_t as_saved = {0};
  daliPipeline_h pipeline = NULL;
  check(daliPipelineDeserialize(&pipeline, saved, size, &as_saved));
  check(daliPipelineBuild(pipeline));

  const int has_photo = argc > 3;
  const char* input = has_photo ? "jpegs" : "images";
  int64_t shape[] = {32, 32, 3};
  void* data = has_photo ? read_file(argv[3], shape) : calloc(32 * 32, 3);
  daliTensorList_h batch = NULL;
  check(daliTensorListCreate(&batch, (daliBufferPlacement_t){DALI_STORAGE_CPU}));
  check(daliTensorListAttachBuffer(batch, 1, has_photo ? 1 : 3, shape, DALI_UINT8,
                                   has_photo ? NULL : "HWC", data, NULL, (daliDeleter_t){0}));

  double* times = malloc(rounds * sizeof(double));
  memset(times, 1, rounds * sizeof(double)); /* resident before memory is measured */
  for (int i = 0; i < 100; i++) run_round(pipeline, input, batch);
  const long memory_before = resident_kilobytes();
  const double cpu_before = microseconds(CLOCK_PROCESS_CPUTIME_ID);
  double total = 0;
  for (long i = 0; i < rounds; i++) {
    const double start = microseconds(CLOCK_MONOTONIC);
    run_round(pipeline, input, batch);
    total += times[i] = microseconds(CLOCK_MONOTONIC) - start;
  }
  const double cpu = microseconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_before;
  const long growth = resident_kilobytes() - memory_before;

  qsort(times, rounds, sizeof(double), ascending);
  printf("%9.0f rounds/s  median %7.1f us  p99 %7.1f us  CPU %7.1f us  memory %+ld kB\n",
         (double)rounds / total * 1e6, times[rounds / 2], times[rounds * 99 / 100],
         cpu / (double)rounds, growth);
  check(daliTensorListDecRef(batch, NULL));
  check(daliPipelineDestroy(pipeline));
  return 0;
}
