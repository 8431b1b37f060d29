#include "plugin/arguments.h"

#include <array>
#include <utility>

#include "plugin/boundary.h"

namespace headrace::plugin {
namespace {

// By their number in the ABI.
constexpr std::array kKinds{ArgKind::kInt,       ArgKind::kBool,         ArgKind::kFloat,
                            ArgKind::kString,    ArgKind::kLayout,       ArgKind::kDType,
                            ArgKind::kImageType, ArgKind::kInterpolation};

int32_t abi_number(Backend backend) {
  if (backend == Backend::kCpu) return HEADRACE_BACKEND_CPU;
  return backend == Backend::kGpu ? HEADRACE_BACKEND_GPU : HEADRACE_BACKEND_MIXED;
}

template <class Stored, class Passed>
std::vector<Stored> read_values(const HeadraceArgument& argument) {
  std::vector<Stored> values;
  for (const Passed& value : read_array(static_cast<const Passed*>(argument.values),
                                        static_cast<int64_t>(argument.num_values), "values")) {
    if constexpr (std::is_same_v<Passed, HeadraceText>) {
      values.emplace_back(read_text(value));
    } else {
      values.push_back(static_cast<Stored>(value));
    }
  }
  return values;
}

ArgValue read_values(const HeadraceArgument& argument, ArgKind kind) {
  switch (kind) {
    case ArgKind::kFloat: return read_values<float, double>(argument);
    case ArgKind::kString:
    case ArgKind::kLayout: return read_values<std::string, HeadraceText>(argument);
    default: return read_values<int64_t, int64_t>(argument);
  }
}

int64_t lend(bool value) { return value ? 1 : 0; }
int64_t lend(int64_t value) { return value; }
double lend(float value) { return value; }
HeadraceText lend(const std::string& value) { return lend_text(value); }

template <class T>
auto lend_all(const T& value) {
  return std::vector{lend(value)};
}

template <class T>
auto lend_all(const std::vector<T>& values) {
  std::vector<decltype(lend(T{}))> array;
  array.reserve(values.size());
  for (const T& value : values) array.push_back(lend(value));
  return array;
}

bool is_on_gpu(const InputInfo& info, const EdgeRef& edge, Backend backend) {
  if (info.device == InputDevice::kAny) return edge.device == Device::kGpu;
  return info.device == InputDevice::kOperator && backend == Backend::kGpu;
}

}  // namespace

ArgInfo read_argument(const HeadraceArgument& argument) {
  require(argument.kind >= 0 && argument.kind < std::ssize(kKinds), "its kind {} is unknown",
          argument.kind);
  ArgInfo info{.name = std::string(read_text(argument.name)),
               .doc = std::string(read_text(argument.doc)),
               .type = {kKinds[argument.kind], (argument.flags & HEADRACE_ARGUMENT_LIST) != 0},
               .required = (argument.flags & HEADRACE_ARGUMENT_REQUIRED) != 0,
               .per_sample = (argument.flags & HEADRACE_ARGUMENT_PER_SAMPLE) != 0,
               .renamed_to = std::string(read_text(argument.renamed_to))};
  if ((argument.flags & HEADRACE_ARGUMENT_HAS_VALUE) != 0) {
    info.default_value = convert_argument(read_values(argument, info.type.kind), info.type);
  }
  return info;
}

SpecView::SpecView(const OpSchema& schema, const OpSpec& spec)
    : spec_{.struct_size = sizeof(HeadraceSpec),
            .schema = schema.name.c_str(),
            .name = spec.name.c_str(),
            .backend = abi_number(spec.backend),
            .num_inputs = static_cast<int32_t>(spec.inputs.size()),
            .num_outputs = static_cast<int32_t>(spec.outputs.size())} {
  for (int i = 0; i < spec_.num_inputs; i++) {
    const bool on_gpu = is_on_gpu(schema.input(i), spec.inputs[i], spec.backend);
    input_memory_.push_back(on_gpu ? HEADRACE_MEMORY_GPU : HEADRACE_MEMORY_HOST);
  }
  for (const ArgInfo& info : schema.arguments) {
    if (!info.renamed_to.empty()) continue;
    HeadraceArgument& argument = add(info.name.c_str(), info.type);
    if (const auto given = spec.arguments.find(info.name); given != spec.arguments.end()) {
      argument.flags |= HEADRACE_ARGUMENT_GIVEN;
      set_value(argument, given->second);
    } else if (info.default_value) {
      set_value(argument, *info.default_value);
    }
  }
  int next_input = spec_.num_inputs;
  for (const auto& [name, edge] : spec.argument_inputs) {
    arguments_.at(name).flags |= HEADRACE_ARGUMENT_NODE;
    arguments_.at(name).input = next_input++;
  }
  add_implicit("device", ArgKind::kString, std::string(to_string(spec.backend)));
  add_implicit("preserve", ArgKind::kBool, spec.preserve);
}

SpecView::SpecView(const Node& node) : SpecView(*node.schema, node.spec) {
  add_implicit("max_batch_size", ArgKind::kInt, int64_t{node.max_batch_size});
  add_implicit("num_threads", ArgKind::kInt, int64_t{node.num_threads});
  add_implicit("device_id", ArgKind::kInt, node.device_id < 0 ? kNoDevice : node.device_id);

  const HeadraceArgument& seed = arguments_.at("seed");
  if (seed.kind == HEADRACE_KIND_INT &&
      (seed.num_values == 0 || *static_cast<const int64_t*>(seed.values) == -1)) {
    // Plugins often read it as an int.
    add_implicit("seed", ArgKind::kInt, static_cast<int64_t>(node.seed & INT32_MAX));
  }
}

const HeadraceSpec* SpecView::get() {
  pointers_.clear();
  for (const auto& [name, argument] : arguments_) pointers_.push_back(&argument);
  spec_.arguments = pointers_.data();
  spec_.num_arguments = static_cast<int32_t>(pointers_.size());
  spec_.input_memory = input_memory_.data();
  return &spec_;
}

HeadraceArgument& SpecView::add(const char* name, ArgType type) {
  const auto* kind = std::find(kKinds.begin(), kKinds.end(), type.kind);
  return arguments_[name] = {.struct_size = sizeof(HeadraceArgument),
                             .name = name,
                             .kind = static_cast<int32_t>(kind - kKinds.begin()),
                             .flags = type.is_list ? uint32_t{HEADRACE_ARGUMENT_LIST} : 0};
}

void SpecView::add_implicit(const char* name, ArgKind kind, ArgValue value) {
  HeadraceArgument& argument = add(name, {kind});
  argument.flags |= HEADRACE_ARGUMENT_GIVEN;
  set_value(argument, implicit_values_.emplace_back(std::move(value)));
}

void SpecView::set_value(HeadraceArgument& argument, const ArgValue& value) {
  argument.flags |= HEADRACE_ARGUMENT_HAS_VALUE;
  std::visit(
      [&](const auto& stored) {
        auto array = lend_all(stored);
        argument.values = array.data();
        argument.num_values = array.size();
        arrays_.emplace_back(std::move(array));
      },
      value);
}

}  // namespace headrace::plugin
