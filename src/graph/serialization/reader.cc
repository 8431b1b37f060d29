#include <algorithm>
#include <optional>
#include <utility>

#include "graph/checks.h"
#include "graph/dali_2.h"
#include "graph/serialization/dali_spec.h"
#include "graph/serialization/fields.h"
#include "graph/serialization/serialization.h"
#include "io/formats/protobuf.h"
#include "io/formats/tf_feature.h"

namespace headrace {
namespace {

using namespace wire;
using io::Feature;
using io::Message;

// A list and its elements; only features are deeper, and they are read apart.
constexpr int kMaxArgumentDepth = 2;

template <class T>
T required(std::optional<T> field, std::string_view what) {
  if (!field) fail("it is cut short or damaged: {} is missing", what);
  return std::move(*field);
}

// An argument's own values and its elements', by type.
struct SavedArgument {
  std::string_view name, type;
  bool is_list = false;
  std::vector<float> floats;
  std::vector<int64_t> ints;
  std::vector<std::string> strings;
  std::vector<bool> bools;

  size_t count() const { return floats.size() + ints.size() + strings.size() + bools.size(); }

  template <class T>
  ArgValue value_from(std::vector<T>& values) {
    require(values.size() == count() && (is_list || count() == 1),
            "the values of argument `{}` do not fit its type", name);
    if (is_list) return std::move(values);
    return T(std::move(values[0]));
  }

  ArgValue value() {
    if (type == "int64") return value_from(ints);
    if (type == "float") return value_from(floats);
    if (type == "string") return value_from(strings);
    if (type == "bool") return value_from(bools);
    fail("argument `{}` has the unknown type \"{}\"", name, type);
  }
};

void read_argument(std::string_view bytes, SavedArgument& argument, int depth = 1) {
  require(depth <= kMaxArgumentDepth, "an argument is nested too deep");
  std::optional<std::string_view> name;
  std::optional<bool> is_list;
  std::string_view type;
  Message<ArgumentField> message(bytes);
  message.for_each_field([&](ArgumentField field) {
    switch (field) {
      case ArgumentField::kName: name = message.bytes(); break;
      case ArgumentField::kType: type = message.bytes(); break;
      case ArgumentField::kFloats: message.append_floats(argument.floats); break;
      case ArgumentField::kInts: message.append_integers(argument.ints); break;
      case ArgumentField::kStrings: argument.strings.emplace_back(message.bytes()); break;
      case ArgumentField::kBools: message.append_integers(argument.bools); break;
      case ArgumentField::kElement: read_argument(message.bytes(), argument, depth + 1); break;
      case ArgumentField::kIsList: is_list = message.boolean(); break;
    }
  });
  // The outermost call ends last, so its description is the one that stays.
  argument.name = required(name, "an argument's name");
  argument.is_list = required(is_list, "whether an argument is a list");
  argument.type = type;
}

template <class Visit>
void for_each_nested(std::string_view argument, ArgumentField wanted, Visit visit) {
  Message<ArgumentField> message(argument);
  message.for_each_field([&](ArgumentField field) {
    if (field == wanted) visit(message.bytes());
  });
}

std::string_view name_of_argument(std::string_view bytes) {
  std::string_view name;
  for_each_nested(bytes, ArgumentField::kName, [&](std::string_view found) { name = found; });
  return name;
}

Feature read_feature(std::string_view bytes) {
  Feature feature;
  std::optional<int64_t> type;
  for_each_nested(bytes, ArgumentField::kElement, [&](std::string_view element) {
    SavedArgument part;
    read_argument(element, part);
    if (part.name == "shape") feature.shape = part.ints;
    if (part.name == "type" && part.ints.size() == 1) type = part.ints[0];
    if (part.name == "has_shape" && part.bools.size() == 1) feature.is_fixed = part.bools[0];
    if (part.name != "default_value") return;
    if (!part.ints.empty()) feature.default_value = part.ints[0];
    if (!part.strings.empty()) feature.default_value = part.strings[0];
    if (!part.floats.empty()) feature.default_value = part.floats[0];
  });
  require(std::cmp_equal(required(type, "a feature's type"), feature.default_value.index()),
          "a feature's default is not of its type");
  return feature;
}

ArgValue read_value(const OpSchema& schema, std::string_view bytes) {
  const SavedForm form = saved_form(schema, name_of_argument(bytes));
  if (form.type == kFeatureType) {
    std::vector<std::string> features;
    for_each_nested(bytes, ArgumentField::kElement, [&](std::string_view feature) {
      features.push_back(read_feature(feature).to_text());
    });
    return features;
  }
  SavedArgument argument;
  read_argument(bytes, argument);
  return form.on_load != nullptr ? form.on_load(argument.value()) : argument.value();
}

struct SavedEdge {
  OutputSpec spec;
  std::optional<std::string> argument;
};

SavedEdge read_edge(std::string_view bytes) {
  SavedEdge edge;
  std::optional<std::string_view> name, device, argument;
  std::optional<bool> is_argument;
  int64_t dtype = -1, rank = -1;
  Message<EdgeField> message(bytes);
  message.for_each_field([&](EdgeField field) {
    switch (field) {
      case EdgeField::kName: name = message.bytes(); break;
      case EdgeField::kDevice: device = message.bytes(); break;
      case EdgeField::kIsArgument: is_argument = message.boolean(); break;
      case EdgeField::kArgumentName: argument = message.bytes(); break;
      case EdgeField::kDType: dtype = message.integer(); break;
      case EdgeField::kRank: rank = message.integer(); break;
      case EdgeField::kLayout: edge.spec.layout = Layout(message.bytes()); break;
    }
  });

  edge.spec.edge.name = required(name, "an edge's name");
  const std::string_view where = required(device, "an edge's device");
  require(where == "cpu" || where == "gpu", "an edge is on the unknown device \"{}\"", where);
  edge.spec.edge.device = where == "cpu" ? Device::kCpu : Device::kGpu;
  if (required(is_argument, "whether an edge is an argument")) {
    edge.argument = required(argument, "the name of an argument input");
  }
  if (dtype != -1) {
    edge.spec.dtype = ArgTraits<DType>::from_value(convert_argument(dtype, {ArgKind::kDType}));
  }
  if (rank >= 0) edge.spec.rank = narrow_to_int(rank);
  return edge;
}

OpSpec read_op(std::string_view bytes, size_t position) {
  OpSpec spec;
  std::optional<std::string_view> schema;
  std::vector<std::string_view> arguments;
  Message<OpField> message(bytes);
  message.for_each_field([&](OpField field) {
    if (field == OpField::kSchema) schema = message.bytes();
    if (field == OpField::kName) spec.name = message.bytes();
    if (field == OpField::kArgument) arguments.push_back(message.bytes());
    if (field == OpField::kOutput) spec.outputs.push_back(read_edge(message.bytes()).spec.edge);
    if (field == OpField::kLogicalId) {
      if (const int64_t id = message.integer(); id >= 0) spec.seed_group = std::to_string(id);
    }
    if (field != OpField::kInput) return;
    const SavedEdge input = read_edge(message.bytes());
    if (!input.argument) return spec.inputs.push_back(input.spec.edge);
    require(spec.argument_inputs.emplace(*input.argument, input.spec.edge).second,
            "argument `{}` is given twice", *input.argument);
  });

  // Before the arguments, whose types an unknown operator may have to itself.
  const OpSchema& known = schema_for(required(schema, "an operator's name"));
  require(known.can_be_saved, "operator {} runs Python code, and a file never may", known.name);
  spec.schema = *schema;
  if (spec.name.empty()) spec.name = fmt::format("__{}_unnamed_{}", spec.schema, position);
  for (const std::string_view saved : arguments) {
    const std::string_view name = name_of_argument(saved);
    require(spec.arguments.emplace(name, read_value(known, saved)).second,
            "argument `{}` is given twice", name);
  }
  translate_from_dali(spec);
  return spec;
}

// Old files only name their inputs.
void add_old_inputs(PipelineDef& def, const std::vector<std::string>& names) {
  std::vector<OpSpec> ops;
  ops.reserve(names.size() + def.ops.size());
  for (const std::string& name : names) {
    ops.push_back({.schema = "ExternalSource", .name = name, .outputs = {{name}}});
  }
  std::move(def.ops.begin(), def.ops.end(), std::back_inserter(ops));
  def.ops = std::move(ops);
}

// DALI's files name no version. The user's choice decides where the operators do not show it.
bool is_from_dali_2(const PipelineDef& def) {
  const std::optional<DaliVersion> evident = dali_2::evident_version(def.ops);
  return (evident ? evident : chosen_dali_version()) == DaliVersion::k2_4;
}

PipelineDef read_pipeline(std::string_view bytes) {
  require(!bytes.empty(), "it is empty");
  PipelineDef def{{.num_threads = 4, .device_id = 0}};
  PipelineParams& params = def.params;
  std::optional<int> batch_size;
  std::vector<std::string> old_inputs, output_names;
  int cpu_depth = 2, gpu_depth = 2;
  bool is_open = false, is_ours = false, has_dali_2_defaults = false;

  Message<PipelineField> message(bytes);
  const auto number = [&] { return narrow_to_int(message.integer()); };
  message.for_each_field([&](PipelineField field) {
    switch (field) {
      case PipelineField::kFormatVersion:
        require(number() <= kNewestVersion, "a newer Headrace saved it; upgrade to load it");
        is_open = is_ours = true;
        break;
      case PipelineField::kDali2Defaults: has_dali_2_defaults = message.boolean(); break;
      case PipelineField::kEnd: is_open = !message.boolean(); break;
      case PipelineField::kMaxSkipped:
        params.skip_bad_samples = true;
        params.max_skipped = number();
        break;
      case PipelineField::kMemoryLimit: params.memory_limit = message.integer(); break;
      case PipelineField::kOutputName: output_names.emplace_back(message.bytes()); break;
      case PipelineField::kNumThreads: params.num_threads = number(); break;
      case PipelineField::kBatchSize: batch_size = number(); break;
      case PipelineField::kOp: def.ops.push_back(read_op(message.bytes(), def.ops.size())); break;
      case PipelineField::kOldInput: old_inputs.emplace_back(message.bytes()); break;
      case PipelineField::kOutput: def.outputs.push_back(read_edge(message.bytes()).spec); break;
      case PipelineField::kDeviceId: params.device_id = number(); break;
      case PipelineField::kSeed: params.seed = message.integer(); break;
      case PipelineField::kCheckpointing: params.enable_checkpointing = message.boolean(); break;
      case PipelineField::kExecutorType: params.executor_type = number(); break;
      case PipelineField::kExecutorFlags: {
        const int64_t flags = message.integer();
        params.set_affinity = (flags & kAffinityFlag) != 0;
        params.executor_flags = static_cast<int>(flags & kOtherExecutorFlags);
        break;
      }
      case PipelineField::kCpuDepth: cpu_depth = number(); break;
      case PipelineField::kGpuDepth: gpu_depth = number(); break;
      case PipelineField::kBytesHint: break;
    }
  });

  params.max_batch_size = required(batch_size, "the batch size");
  require(!is_open, "it is cut short");
  require(!def.outputs.empty(), "it is cut short, or has no outputs");
  require(output_names.empty() || output_names.size() == def.outputs.size(),
          "it has {} names for {} outputs", output_names.size(), def.outputs.size());
  for (size_t i = 0; i < output_names.size(); i++) def.outputs[i].name = output_names[i];
  params.prefetch_depth = std::max(cpu_depth, gpu_depth);
  if (params.device_id == kNoDevice) params.device_id.reset();
  if (params.seed == -1) params.seed.reset();
  if (is_ours ? has_dali_2_defaults : is_from_dali_2(def)) {
    std::ranges::for_each(def.ops, dali_2::add_defaults);
  }
  add_old_inputs(def, old_inputs);
  check_definition(def);
  return def;
}

}  // namespace

bool is_saved_pipeline(std::string_view bytes) {
  bool has_batch_size = false;
  try {
    Message<PipelineField> message(bytes);
    message.for_each_field([&](PipelineField field) {
      if (field != PipelineField::kBatchSize) return;
      message.integer();
      has_batch_size = true;
    });
  } catch (const Error&) {
    return false;
  }
  return has_batch_size;
}

PipelineDef parse_pipeline(std::string_view bytes) {
  try {
    return read_pipeline(bytes);
  } catch (const Error& error) {
    fail("cannot load the saved pipeline: {}", error.what());
  }
}

}  // namespace headrace
