// What a handle of the legacy API stands for, and how that API reports errors.
#pragma once

// This comes first, so that the names that both headers have are the legacy functions.
#include "dali/c_api.h"
// The rest may come in any order.
#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "capi/boundary.h"
#include "dali/dali_cpp_wrappers.h"

struct DALIPipeline {
  static constexpr const char* kName = "pipeline";

  struct NextBatch {
    std::optional<int> size;
    std::optional<std::string> data_id;
  };

  dali::c_api::PipelineHandle pipeline;
  dali::c_api::PipelineOutputsHandle outputs;  // the current ones, if any
  daliPipelineParams_t params{};               // as built
  daliPrefetchQueueSizes_t depths{};           // as given
  bool has_memory_stats = false;

  std::mutex mutex;
  std::map<std::string, NextBatch, std::less<>> next_batches;  // by input
};

namespace headrace::capi::legacy {

// Throws this thread's last error if the result is one.
daliResult_t check(daliResult_t result);

// Runs code of the engine's, and throws its errors in the same way.
template <class Body>
void checked(Body body) {
  check(guarded(body));
}

DALIPipeline& held(daliPipelineHandle* handle);

daliStorageDevice_t storage_for(const device_type_t& device);

// Throws for any bit that is no DALI_ext flag.
void check_flags(unsigned flags);

// Memory for the client to free.
template <class T>
T* allocate_for_client(size_t count) {
  void* memory = daliAlloc(std::max<size_t>(count, 1) * sizeof(T));
  if (memory == nullptr) throw std::bad_alloc();
  return static_cast<T*>(memory);
}

}  // namespace headrace::capi::legacy
