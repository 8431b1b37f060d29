/* Times rounds of feed, run, pop, get and destroy, one sample each, through the C API alone.
 * With -DLEGACY a round is a request as Triton makes it through the legacy API, with the copy of
 * its output. c_client.sh builds both against Headrace and against DALI.
 *
 *   c_client PIPELINE ROUNDS [PHOTO]
 *
 * A photo goes to the input "jpegs"; without one, a 32 x 32 RGB image goes to "images".
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef LEGACY
#include "dali/c_api.h"
#else
#include "dali/dali.h"
#endif
#include "dali/operators.h"

typedef struct {
  const char *input, *layout;
  void* data;
  int ndim;
  int64_t shape[3];
} Request;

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

#ifdef LEGACY

static daliPipelineHandle pipeline;

static void start(const void* saved, int64_t size, const Request* request) {
  (void)request;
  daliInitialize();
  daliCreatePipeline(&pipeline, saved, (int)size, -1, -1, -1, 0, 1, 0, 0, 0);
}

static void run_round(const Request* request) {
  static char response[1 << 22];
  daliSetExternalInputDataId(&pipeline, request->input, "request");
  daliSetExternalInputBatchSize(&pipeline, request->input, 1);
  daliSetExternalInput(&pipeline, request->input, CPU, request->data, DALI_UINT8, request->shape,
                       request->ndim, request->layout, DALI_ext_force_no_copy);
  daliOutputRelease(&pipeline);
  daliRun(&pipeline);
  daliOutput(&pipeline);
  free(daliShapeAtSample(&pipeline, 0, 0));
  if (!daliHasOperatorTrace(&pipeline, request->input, "depleted")) abort();
  if (daliTensorSize(&pipeline, 0) > sizeof response) abort();
  daliOutputCopy(&pipeline, response, 0, CPU, NULL, DALI_ext_default);
}

static void finish(void) { daliDeletePipeline(&pipeline); }

#else

static daliPipeline_h pipeline;
static daliTensorList_h batch;

static void check(daliResult_t result) {
  if (result >= 0) return;
  fprintf(stderr, "%s: %s\n", daliGetErrorName(result), daliGetLastErrorMessage());
  exit(EXIT_FAILURE);
}

static void start(const void* saved, int64_t size, const Request* request) {
  const daliPipelineParams_t as_saved = {0};
  check(daliPipelineDeserialize(&pipeline, saved, size, &as_saved));
  check(daliPipelineBuild(pipeline));
  check(daliTensorListCreate(&batch, (daliBufferPlacement_t){DALI_STORAGE_CPU}));
  check(daliTensorListAttachBuffer(batch, 1, request->ndim, request->shape, DALI_UINT8,
                                   request->layout, request->data, NULL, (daliDeleter_t){0}));
}

static void run_round(const Request* request) {
  daliPipelineOutputs_h outputs = NULL;
  daliTensorList_h first = NULL;
  check(daliPipelineFeedInput(pipeline, request->input, batch, NULL, 0, NULL));
  check(daliPipelineRun(pipeline));
  check(daliPipelinePopOutputs(pipeline, &outputs));
  check(daliPipelineOutputsGet(outputs, &first, 0));
  check(daliTensorListDecRef(first, NULL));
  check(daliPipelineOutputsDestroy(outputs));
}

static void finish(void) {
  check(daliTensorListDecRef(batch, NULL));
  check(daliPipelineDestroy(pipeline));
}

#endif

int main(int argc, char** argv) {
  const long rounds = argc > 2 ? atol(argv[2]) : 0;
  if (rounds < 1) return fprintf(stderr, "usage: %s PIPELINE ROUNDS [PHOTO]\n", argv[0]), 2;
  daliInitOperators();

  Request request = {"images", "HWC", calloc(32 * 32, 3), 3, {32, 32, 3}};
  if (argc > 3) {
    request = (Request){"jpegs", NULL, NULL, 1};
    request.data = read_file(argv[3], request.shape);
  }
  int64_t size = 0;
  const void* saved = read_file(argv[1], &size);
  start(saved, size, &request);

  double* times = malloc(rounds * sizeof(double));
  memset(times, 1, rounds * sizeof(double)); /* resident before memory is measured */
  for (int i = 0; i < 100; i++) run_round(&request);
  const long memory_before = resident_kilobytes();
  const double cpu_before = microseconds(CLOCK_PROCESS_CPUTIME_ID);
  double total = 0;
  for (long i = 0; i < rounds; i++) {
    const double before = microseconds(CLOCK_MONOTONIC);
    run_round(&request);
    total += times[i] = microseconds(CLOCK_MONOTONIC) - before;
  }
  const double cpu = microseconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_before;
  const long growth = resident_kilobytes() - memory_before;

  qsort(times, rounds, sizeof(double), ascending);
  printf("%9.0f rounds/s  median %7.1f us  p99 %7.1f us  CPU %7.1f us  memory %+ld kB\n",
         (double)rounds / total * 1e6, times[rounds / 2], times[rounds * 99 / 100],
         cpu / (double)rounds, growth);
  finish();
  return 0;
}
