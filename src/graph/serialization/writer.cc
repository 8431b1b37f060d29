#include <protozero/pbf_builder.hpp>

#include <algorithm>
#include <map>
#include <type_traits>
#include <utility>

#include "core/secrets.h"
#include "graph/checks.h"
#include "graph/dali_2.h"
#include "graph/serialization/fields.h"
#include "graph/serialization/serialization.h"
#include "io/formats/tf_feature.h"
#include "op/blame.h"
#include "op/registry.h"

namespace headrace {
namespace {

using namespace wire;
using io::Feature;
using protozero::pbf_builder;

template <class T>
constexpr const char* kTypeName = std::is_same_v<T, bool>      ? "bool"
                                  : std::is_same_v<T, int64_t> ? "int64"
                                  : std::is_same_v<T, float>   ? "float"
                                                               : "string";

template <class T>
void write_argument(pbf_builder<ArgumentField> message, std::string_view name, const T& value) {
  message.add_string(ArgumentField::kName, name.data(), name.size());
  message.add_string(ArgumentField::kType, kTypeName<T>);
  if constexpr (std::is_same_v<T, bool>) {
    message.add_bool(ArgumentField::kBools, value);
  } else if constexpr (std::is_same_v<T, int64_t>) {
    message.add_int64(ArgumentField::kInts, value);
  } else if constexpr (std::is_same_v<T, float>) {
    message.add_float(ArgumentField::kFloats, value);
  } else {
    message.add_string(ArgumentField::kStrings, value);
  }
  message.add_bool(ArgumentField::kIsList, false);
}

template <class T>
void write_argument(pbf_builder<ArgumentField> message, std::string_view name,
                    const std::vector<T>& values) {
  message.add_string(ArgumentField::kName, name.data(), name.size());
  message.add_string(ArgumentField::kType, kTypeName<T>);
  for (size_t i = 0; i < values.size(); i++) {
    write_argument<T>({message, ArgumentField::kElement}, fmt::format("element {}", i), values[i]);
  }
  message.add_bool(ArgumentField::kIsList, true);
}

void write_shape(pbf_builder<ArgumentField> message, const std::vector<int64_t>& shape) {
  message.add_string(ArgumentField::kName, "shape");
  if (!shape.empty()) message.add_string(ArgumentField::kType, kTypeName<int64_t>);
  for (const int64_t extent : shape) message.add_int64(ArgumentField::kInts, extent);
  message.add_bool(ArgumentField::kIsList, false);
}

// DALI leaves out a partial shape, and so loses it. Ours goes where a whole shape would.
void write_feature(pbf_builder<ArgumentField> message, size_t position, const Feature& feature) {
  constexpr ArgumentField kPart = ArgumentField::kElement;
  message.add_string(ArgumentField::kName, fmt::format("element {}", position));
  message.add_string(ArgumentField::kType, std::string(kFeatureType));
  write_argument({message, kPart}, "type", static_cast<int64_t>(feature.default_value.index()));
  write_argument({message, kPart}, "has_shape", feature.is_fixed);
  write_shape({message, kPart}, feature.shape);
  std::visit(
      [&](const auto& value) {
        write_argument({message, kPart}, "default_value", value);
      },
      feature.default_value);
  message.add_bool(ArgumentField::kIsList, false);
}

void write_features(pbf_builder<ArgumentField> message, const std::string& name,
                    const ArgValue& value) {
  using Texts = ArgTraits<std::vector<std::string>>;
  const auto texts = Texts::from_value(convert_argument(value, Texts::kType));
  message.add_string(ArgumentField::kName, name);
  message.add_string(ArgumentField::kType, std::string(kFeatureType));
  for (size_t i = 0; i < texts.size(); i++) {
    write_feature({message, ArgumentField::kElement}, i, Feature::from_text(texts[i]));
  }
  message.add_bool(ArgumentField::kIsList, true);
}

void write_edge(pbf_builder<EdgeField>& message, const EdgeRef& edge,
                const std::string& argument = {}) {
  message.add_string(EdgeField::kName, edge.name);
  message.add_string(EdgeField::kDevice, std::string(to_string(edge.device)));
  message.add_bool(EdgeField::kIsArgument, !argument.empty());
  if (!argument.empty()) message.add_string(EdgeField::kArgumentName, argument);
}

// The format keeps what describes the node among its arguments.
void move_description_to_arguments(OpSpec& spec) {
  const auto put = [&](std::string_view name, ArgValue value) {
    spec.arguments.insert_or_assign(std::string(name), std::move(value));
  };
  put(kDevice, std::string(to_string(spec.backend)));
  put(kNamedByUser, spec.named_by_user);
  if (spec.preserve) put(kPreserve, true);
  if (const size_t dot = spec.display_name.rfind('.'); dot != std::string::npos) {
    put(kModule, std::string(kPackagePrefix) + spec.display_name.substr(0, dot));
    put(kDisplayName, spec.display_name.substr(dot + 1));
  }
  if (spec.origin.empty()) return;

  std::vector<std::string> files, functions, code;
  std::vector<int64_t> lines;
  for (const StackFrame& frame : spec.origin) {
    files.push_back(frame.file);
    lines.push_back(frame.line);
    functions.push_back(frame.function);
    code.push_back(frame.code);
  }
  put(kOriginFiles, std::move(files));
  put(kOriginLines, std::move(lines));
  put(kOriginFunctions, std::move(functions));
  put(kOriginCode, std::move(code));
}

// Leaving the secret out would save a pipeline that cannot read its data.
void refuse_secrets(const OpSpec& spec, const OpSchema& schema) {
  for (const auto& [name, value] : spec.arguments) {
    const ArgInfo* info = schema.find_argument(name);
    if (info == nullptr || !info->picks_data) continue;
    const auto* one = std::get_if<std::string>(&value);
    const auto* many = std::get_if<std::vector<std::string>>(&value);
    if ((one && holds_secret(*one)) || (many && std::ranges::any_of(*many, holds_secret))) {
      throw blame(spec,
                  {ErrorKind::kValue,
                   fmt::format("`{}` has a URL with a password or a signature, which is never "
                               "saved; use one whose credentials come from the environment",
                               name)});
    }
  }
}

void write_op(pbf_builder<OpField> message, OpSpec spec, int logical_id) {
  const auto add_edge = [&](OpField field, const EdgeRef& edge, const std::string& argument) {
    pbf_builder<EdgeField> nested(message, field);
    write_edge(nested, edge, argument);
  };
  const OpSchema& schema = registry::get(spec.schema);
  refuse_secrets(spec, schema);
  message.add_string(OpField::kSchema, schema.saved_name.empty() ? spec.schema : schema.saved_name);
  for (const EdgeRef& input : spec.inputs) add_edge(OpField::kInput, input, {});
  for (const auto& [name, input] : spec.argument_inputs) add_edge(OpField::kInput, input, name);
  for (const EdgeRef& output : spec.outputs) add_edge(OpField::kOutput, output, {});

  move_description_to_arguments(spec);
  for (auto& argument : spec.arguments) {
    const SavedForm form = saved_form(schema, argument.first);
    if (form.on_save != nullptr) argument.second = form.on_save(std::move(argument.second));
    if (form.type == kFeatureType) {
      write_features({message, OpField::kArgument}, argument.first, argument.second);
      continue;
    }
    std::visit(
        [&](const auto& value) {
          write_argument({message, OpField::kArgument}, argument.first, value);
        },
        argument.second);
  }
  message.add_string(OpField::kName, spec.name);
  message.add_int32(OpField::kLogicalId, logical_id);
}

void write_output(pbf_builder<EdgeField> message, const OutputSpec& output) {
  write_edge(message, output.edge);
  message.add_int32(EdgeField::kDType, static_cast<int32_t>(output.dtype.value_or(DType::kNone)));
  message.add_int32(EdgeField::kRank, output.rank.value_or(-1));
  if (output.layout) message.add_string(EdgeField::kLayout, output.layout->c_str());
}

}  // namespace

std::string serialize_pipeline(PipelineDef def) {
  check_definition(def);
  const std::vector<bool> needed = find_needed(def);
  const PipelineParams& params = def.params;

  std::string bytes;
  pbf_builder<PipelineField> message(bytes);
  const bool has_names = !def.outputs.front().name.empty();
  // What 1.53 could not load anyway is written for 2.4.
  const bool for_dali_2 = chosen_dali_version() == DaliVersion::k2_4 ||
                          dali_2::evident_version(def.ops) == DaliVersion::k2_4;
  const int plain_version = has_names ? kVersionWithNames : kFirstVersion;
  message.add_int32(PipelineField::kFormatVersion, for_dali_2 ? kVersionForDali2 : plain_version);
  message.add_int64(PipelineField::kNumThreads, params.num_threads);
  message.add_int32(PipelineField::kBatchSize, params.max_batch_size);
  if (for_dali_2) {
    message.add_bool(PipelineField::kDali2Defaults, true);
    std::ranges::for_each(def.ops, dali_2::prepare_to_save);
  }
  std::map<std::string, int> groups;
  for (int i = 0; i < std::ssize(def.ops); i++) {
    OpSpec& spec = def.ops[i];
    if (!needed[i]) continue;
    if (!registry::get(spec.schema).can_be_saved) {
      throw blame(spec, {ErrorKind::kFailure, "it runs Python code, which cannot be serialized"});
    }
    const int id =
        spec.seed_group.empty() ? i : groups.try_emplace(spec.seed_group, i).first->second;
    write_op({message, PipelineField::kOp}, std::move(spec), id);
  }
  for (const OutputSpec& output : def.outputs) {
    write_output({message, PipelineField::kOutput}, output);
    if (has_names) message.add_string(PipelineField::kOutputName, output.name);
  }
  message.add_int32(PipelineField::kDeviceId, params.device_id.value_or(kNoDevice));
  if (params.seed) message.add_int64(PipelineField::kSeed, *params.seed);
  message.add_bool(PipelineField::kCheckpointing, params.enable_checkpointing);
  message.add_int32(PipelineField::kExecutorType, params.executor_type);
  message.add_int64(PipelineField::kExecutorFlags,
                    params.executor_flags | (params.set_affinity ? kAffinityFlag : 0));
  message.add_int32(PipelineField::kCpuDepth, params.prefetch_depth);
  message.add_int32(PipelineField::kGpuDepth, params.prefetch_depth);
  if (params.skip_bad_samples) message.add_int32(PipelineField::kMaxSkipped, params.max_skipped);
  if (params.memory_limit > 0) message.add_int64(PipelineField::kMemoryLimit, params.memory_limit);
  message.add_bool(PipelineField::kEnd, true);
  return bytes;
}

}  // namespace headrace
