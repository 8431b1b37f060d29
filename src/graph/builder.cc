#include "graph/builder.h"

#include <algorithm>
#include <atomic>
#include <limits>

#include "graph/dali_2.h"
#include "op/registry.h"

namespace headrace {
namespace {

template <class T>
bool holds_range(double lowest, double highest) {
  return lowest >= std::numeric_limits<T>::min() && highest <= std::numeric_limits<T>::max();
}

// Names would not do: without a graph, two operators may have the same one.
std::string new_seed_group() {
  static std::atomic<int64_t> count = 0;
  return std::to_string(count++);
}

}  // namespace

void Builder::complete(OpSpec& spec, const OpSpec* draws_like) {
  if (spec.name.empty()) spec.name = new_name(spec.schema);
  spec.seed_group = draws_like != nullptr ? draws_like->seed_group : new_seed_group();
  dali_2::follow_if_chosen(spec);

  const OpSchema& schema = registry::get(spec.schema);
  try {
    schema.normalize(spec);
    add_outputs(schema, spec);
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}", spec.display_name, error.what());
  }
}

std::string Builder::new_name(std::string_view schema) {
  const size_t modules = schema.rfind("__");
  const std::string_view stem = schema.substr(modules == std::string::npos ? 0 : modules + 2);
  return fmt::format("__{}_{}{}", stem, name_infix_, num_named_++);
}

void add_outputs(const OpSchema& schema, OpSpec& spec) {
  const int count = schema.num_outputs(spec);
  for (int i = 0; i < count; i++) {
    spec.outputs.push_back({count == 1 ? spec.name : fmt::format("{}[{}]", spec.name, i),
                            output_device(spec.backend)});
  }
}

Backend infer_backend(std::span<const Device> inputs) {
  return std::ranges::count(inputs, Device::kGpu) > 0 ? Backend::kGpu : Backend::kCpu;
}

Device device_for_input(const OpSchema& schema, int i, Backend backend, Device made_on) {
  switch (schema.input(i).device) {
    case InputDevice::kOperator: return input_device(backend);
    case InputDevice::kHost: return Device::kCpu;
    case InputDevice::kAny: break;
  }
  return made_on;
}

Device place_input(const OpSchema& schema, int i, Backend backend, Device made_on) {
  // Building the graph copies parameters to the host.
  if (schema.input(i).device != InputDevice::kOperator) return made_on;
  require(made_on == Device::kCpu || input_device(backend) == Device::kGpu,
          "it is on the GPU, but device=\"{}\" reads from the host", backend);
  return input_device(backend);
}

DType natural_type(DType dtype, double lowest, double highest) {
  if (dtype == DType::kFloat64) return DType::kFloat32;
  if (dtype == DType::kInt64 && holds_range<int32_t>(lowest, highest)) return DType::kInt32;
  if (dtype == DType::kUint64 && holds_range<uint32_t>(lowest, highest)) return DType::kUint32;
  return dtype;
}

OpSpec::Arguments constant_arguments(std::variant<std::vector<int64_t>, std::vector<float>> values,
                                     DType dtype, std::vector<int64_t> shape, std::string layout) {
  OpSpec::Arguments arguments{{"shape", std::move(shape)}, {"dtype", static_cast<int64_t>(dtype)}};
  const char* name = std::holds_alternative<std::vector<float>>(values) ? "fdata" : "idata";
  std::visit([&](auto& list) { arguments[name] = std::move(list); }, values);
  if (!layout.empty()) arguments["layout"] = std::move(layout);
  return arguments;
}

}  // namespace headrace
