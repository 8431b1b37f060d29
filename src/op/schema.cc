#include "op/schema.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "core/error.h"

namespace headrace {
namespace {

std::string describe_range(int low, int high) {
  if (low == high) return std::to_string(low);
  if (high == OpSchema::kUnlimited) return fmt::format("at least {}", low);
  return fmt::format("{} to {}", low, high);
}

void check_backend(const OpSchema& schema, Backend backend) {
  if (schema.runs_on(backend)) return;
  fail("device=\"{}\" is not offered; use \"{}\"", backend, fmt::join(schema.backends, "\" or \""));
}

// Rewrites a map of arguments under their current names.
template <class Map, class Convert>
void rename_all(const OpSchema& schema, Map& arguments, Convert convert) {
  Map renamed;
  for (auto& [name, value] : arguments) {
    const ArgInfo* info = schema.find_argument(name);
    if (info == nullptr) fail(ErrorKind::kKey, "there is no argument `{}`", name);
    if (!info->renamed_to.empty()) info = schema.find_argument(info->renamed_to);
    if (!renamed.emplace(info->name, convert(*info, std::move(value))).second) {
      fail(ErrorKind::kType, "argument `{}` is also given under its old name", info->name);
    }
  }
  arguments = std::move(renamed);
}

}  // namespace

const Layout* InputInfo::match_layout(const Layout& layout, int rank) const {
  for (const Layout& allowed : allowed_layouts) {
    if (layout.empty() ? allowed.size() == rank : allowed == layout) return &allowed;
  }
  return nullptr;
}

const ArgInfo* OpSchema::find_argument(std::string_view argument) const {
  const auto found = std::find_if(arguments.begin(), arguments.end(),
                                  [&](const ArgInfo& info) { return info.name == argument; });
  return found == arguments.end() ? nullptr : &*found;
}

const InputInfo& OpSchema::input(int i) const {
  return inputs.at(std::min<size_t>(i, inputs.size() - 1));
}

bool OpSchema::runs_on(Backend backend) const {
  return std::find(backends.begin(), backends.end(), backend) != backends.end();
}

void OpSchema::normalize(OpSpec& spec) const {
  check_backend(*this, spec.backend);
  const auto count = static_cast<int>(spec.inputs.size());
  if (count < min_inputs || count > max_inputs) {
    fail(ErrorKind::kValue, "expected {} input(s), got {}", describe_range(min_inputs, max_inputs),
         count);
  }

  rename_all(*this, spec.arguments, [](const ArgInfo& info, const ArgValue& value) {
    try {
      for (size_t i = 0; i < info.words_for_bools.size(); i++) {
        // DALI 2.4 saves such a bool as Python prints it.
        if (value == ArgValue(i == 1) ||
            value == ArgValue(std::string(i == 1 ? "True" : "False"))) {
          return ArgValue(info.words_for_bools[i]);
        }
      }
      return convert_argument(value, info.type);
    } catch (const Error& error) {
      fail(error.kind(), "argument `{}`: {}", info.name, error.what());
    }
  });
  rename_all(*this, spec.argument_inputs, [&](const ArgInfo& info, EdgeRef edge) {
    if (!info.per_sample) {
      fail(ErrorKind::kType, "argument `{}` must be a constant, not a data node", info.name);
    }
    if (spec.arguments.contains(info.name)) {
      fail(ErrorKind::kType, "argument `{}` is both a constant and a data node", info.name);
    }
    return edge;
  });

  for (const ArgInfo& info : arguments) {
    require(!info.required || spec.arguments.contains(info.name) ||
                spec.argument_inputs.contains(info.name),
            "argument `{}` is required", info.name);
  }
}

}  // namespace headrace
