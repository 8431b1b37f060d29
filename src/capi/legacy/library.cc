// The legacy calls that concern the whole library.
#include "capi/legacy/handle.h"
// The rest may come in any order.
#include <cstdlib>

#include "headrace/headrace.h"

using namespace headrace;
using namespace headrace::capi;
using namespace headrace::capi::legacy;

namespace {

int zero_if_allocated(daliResult_t result) {
  return result == DALI_ERROR_OUT_OF_MEMORY ? -1 : check(result);
}

}  // namespace

// The legacy API has no call that ends it, so the count stays up.
void daliInitialize() { check(daliInit()); }

void daliLoadLibrary(const char* path) { check(headraceLoadLibrary(path, false, false)); }
void daliLoadPluginDirectory(const char* path) { check(headraceLoadDirectory(path, false, false)); }
void daliLoadDefaultPlugins() { check(headraceLoadDefaultPlugins()); }

void daliReleaseUnusedMemory() { check(daliReleaseUnusedMemory2()); }

int daliPreallocateDeviceMemory(size_t bytes, int device_id) {
  return zero_if_allocated(daliPreallocateDeviceMemory2(bytes, std::max(device_id, -1)));
}

int daliPreallocatePinnedMemory(size_t bytes) {
  return zero_if_allocated(daliPreallocatePinnedMemory2(bytes));
}

void* daliAlloc(size_t bytes) { return std::malloc(bytes); }
void daliFree(void* memory) { std::free(memory); }
