// The parameters of a Pipeline, and the description of an output.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "dali/core/common.h"
#include "dali/core/tensor_layout.h"
#include "dali/glue/spec.h"
#include "dali/pipeline/data/types.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

// These two have the numbers of daliExecType_t and daliExecFlags_t, and are hints as those are.
enum class ExecutorType {
  Simple = 0,
  PipelinedFlag = 1,
  Pipelined = 1,
  AsyncFlag = 2,
  AsyncPipelined = 3,
  SeparatedFlag = 4,
  SeparatedPipelined = 5,
  AsyncSeparatedPipelined = 7,
  DynamicFlag = 8,
  Dynamic = 11
};

enum class ExecutorFlags {
  None = 0,
  SetAffinity = 0x01,
  ConcurrencyDefault = 0x00,
  ConcurrencyNone = 0x02,
  ConcurrencyBackend = 0x04,
  ConcurrencyFull = 0x06,
  StreamPolicyDefault = 0x00,
  StreamPolicySingle = 0x10,
  StreamPolicyPerBackend = 0x20,
  StreamPolicyPerOperator = 0x30
};

constexpr ExecutorType operator|(ExecutorType left, ExecutorType right) {
  return ExecutorType(static_cast<int>(left) | static_cast<int>(right));
}
constexpr ExecutorFlags operator|(ExecutorFlags left, ExecutorFlags right) {
  return ExecutorFlags(static_cast<int>(left) | static_cast<int>(right));
}

struct QueueSizes {
  explicit QueueSizes(int both = 1) : QueueSizes(both, both) {}
  QueueSizes(int cpu, int gpu) : cpu_size(cpu), gpu_size(gpu) {}

  int cpu_size, gpu_size;
};

// As daliPipelineParams_t.
struct PipelineParams {
  std::optional<int> max_batch_size, num_threads, device_id;
  std::optional<int64_t> seed;
  std::optional<ExecutorType> executor_type;
  std::optional<ExecutorFlags> executor_flags;
  std::optional<QueueSizes> prefetch_queue_depths;
  std::optional<bool> enable_checkpointing, enable_memory_stats;
  std::optional<size_t> bytes_per_sample_hint;
};

// Leaves those unset that are negative.
inline PipelineParams MakePipelineParams(int max_batch_size, int num_threads, int device_id) {
  const auto given = [](int number) { return number < 0 ? std::nullopt : std::optional(number); };
  PipelineParams params;
  params.max_batch_size = given(max_batch_size);
  params.num_threads = given(num_threads);
  params.device_id = given(device_id);
  return params;
}

struct PipelineOutputDesc {
  PipelineOutputDesc() = default;
  PipelineOutputDesc(std::string edge, std::string_view on, DALIDataType type, int rank,
                     const TensorLayout& axes = {})
      : name(std::move(edge)),
        device(ParseStorageDevice(on)),
        dtype(type),
        ndim(rank),
        layout(axes) {}
  PipelineOutputDesc(const std::pair<std::string, std::string>& name_and_device)
      : PipelineOutputDesc(name_and_device.first, name_and_device.second, DALI_NO_TYPE, -1) {}

  std::string name;
  StorageDevice device = StorageDevice::CPU;
  DALIDataType dtype = DALI_NO_TYPE;  // these three are checked in each batch, if they are given
  int ndim = -1;
  TensorLayout layout;
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali
