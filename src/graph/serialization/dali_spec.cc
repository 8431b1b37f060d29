#include "graph/serialization/dali_spec.h"

#include <string>
#include <utility>
#include <vector>

#include "graph/serialization/fields.h"
#include "op/registry.h"

namespace headrace {
namespace {

using namespace wire;

// DALI's executor inserts this copy, and C++ clients name it to move data to the GPU.
constexpr std::string_view kMakeContiguous = "MakeContiguous";

template <class T>
T take_argument(OpSpec& spec, std::string_view name, T fallback = {}) {
  const auto found = spec.arguments.find(name);
  if (found == spec.arguments.end()) return fallback;
  const ArgValue value = std::move(spec.arguments.extract(found).mapped());
  return ArgTraits<T>::from_value(convert_argument(value, ArgTraits<T>::kType));
}

void take_backend(OpSpec& spec) {
  const auto device = take_argument(spec, kDevice, std::string(to_string(spec.backend)));
  require(device == "cpu" || device == "gpu" || device == "mixed",
          "operator \"{}\" is on the unknown device \"{}\"", spec.name, device);
  spec.backend = device == "cpu"   ? Backend::kCpu
                 : device == "gpu" ? Backend::kGpu
                                   : Backend::kMixed;
}

void take_origin(OpSpec& spec) {
  auto module = take_argument<std::string>(spec, kModule);
  if (module.starts_with(kPackagePrefix)) module.erase(0, kPackagePrefix.size());
  spec.display_name = take_argument(spec, kDisplayName, spec.display_name);
  if (!module.empty() && !spec.display_name.empty()) spec.display_name.insert(0, module + ".");

  using Strings = std::vector<std::string>;
  const auto files = take_argument<Strings>(spec, kOriginFiles);
  auto lines = take_argument<std::vector<int>>(spec, kOriginLines);
  auto functions = take_argument<Strings>(spec, kOriginFunctions);
  auto code = take_argument<Strings>(spec, kOriginCode);
  lines.resize(files.size()), functions.resize(files.size()), code.resize(files.size());
  for (size_t i = 0; i < files.size(); i++) {
    spec.origin.push_back({files[i], lines[i], functions[i], code[i]});
  }
}

}  // namespace

const OpSchema& schema_for(std::string_view dali_name) {
  if (dali_name == "_ExternalSource")
    return registry::get("ExternalSource");  // as DALI 0.x saved it
  return registry::get(dali_name == kMakeContiguous ? "Copy" : dali_name);
}

void translate_from_dali(OpSpec& spec) {
  take_backend(spec);
  take_origin(spec);
  spec.preserve = take_argument(spec, kPreserve, spec.preserve);
  spec.named_by_user = take_argument(spec, kNamedByUser, spec.named_by_user);
  if (spec.schema == kMakeContiguous && spec.backend == Backend::kMixed) {
    spec.backend = Backend::kGpu;
    for (EdgeRef& input : spec.inputs) input.device = Device::kGpu;
  }
  const OpSchema& schema = schema_for(spec.schema);
  spec.schema = schema.name;

  // Options of DALI's Python functions, which its C++ clients pass on and its operators never read.
  if (schema.find_argument("name") == nullptr) {
    const auto name = take_argument<std::string>(spec, "name");
    if (spec.name.empty()) spec.name = name;
  }
  if (spec.schema == "ExternalSource") take_argument<bool>(spec, "batch");
}

}  // namespace headrace
