// The field numbers and conventions of saved pipelines, shared by their reader and writer.
#pragma once

#include <cstdint>
#include <string_view>

#include "op/schema.h"

namespace headrace::wire {

enum class PipelineField : uint32_t {
  kNumThreads = 1,
  kBatchSize = 2,
  kOp = 5,
  kOldInput = 6,
  kOutput = 7,
  kDeviceId = 8,
  kSeed = 9,
  kCheckpointing = 10,
  kExecutorType = 11,
  kExecutorFlags = 12,
  kCpuDepth = 13,
  kGpuDepth = 14,
  kBytesHint = 15,

  // Ours; DALI skips them. The first opens a file and the second closes it, since a protobuf
  // message that is cut between two fields is still a valid one.
  kFormatVersion = 1000,
  kEnd = 1001,
  kMaxSkipped = 1002,  // present if bad samples are skipped
  kMemoryLimit = 1003,
  kOutputName = 1004,     // one for each output, in order, if they have names
  kDali2Defaults = 1005,  // arguments that are left out have DALI 2.4's defaults
};

enum class OpField : uint32_t { kSchema = 1, kInput, kOutput, kArgument, kName, kLogicalId };

enum class EdgeField : uint32_t {
  kName = 1,
  kDevice,
  kIsArgument,
  kArgumentName,
  kDType,
  kRank,
  kLayout,
};

enum class ArgumentField : uint32_t {
  kName = 1,
  kType,
  kFloats,
  kInts,
  kStrings,
  kBools,
  kElement,
  kIsList,
};

// A file has the lowest version that holds it, so that older releases load what they can.
constexpr int kFirstVersion = 1, kVersionWithNames = 2, kVersionForDali2 = 3;
constexpr int kNewestVersion = kVersionForDali2;
constexpr int64_t kAffinityFlag = 1, kOtherExecutorFlags = 0x7E;

// Arguments that describe the node itself.
constexpr std::string_view kDevice = "device", kPreserve = "preserve",
                           kNamedByUser = "preserve_name", kModule = "_module",
                           kDisplayName = "_display_name", kOriginFiles = "_origin_stack_filename",
                           kOriginLines = "_origin_stack_lineno",
                           kOriginFunctions = "_origin_stack_name",
                           kOriginCode = "_origin_stack_line";

// The one type of argument that is not a number, a string or a list of those.
constexpr std::string_view kFeatureType = "TFRecord";

// Of an argument that the schema does not know, such as those above, it is the usual one.
inline SavedForm saved_form(const OpSchema& schema, std::string_view argument) {
  const ArgInfo* info = schema.find_argument(argument);
  return info == nullptr ? SavedForm() : info->saved;
}

constexpr std::string_view kPackagePrefix = "nvidia.dali.";

}  // namespace headrace::wire
