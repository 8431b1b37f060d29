#include "op/schema_builder.h"

#include <algorithm>

#include "op/registry.h"

namespace headrace {

void SchemaBase::Draft::add_common_arguments() {
  SchemaBase common(*this);
  if (schema.find_argument("seed") == nullptr) {
    common.hint("seed", int64_t{-1}, "Accepted by all operators; this one draws no numbers.");
  }
  if (schema.find_argument("bytes_per_sample_hint") == nullptr) {
    common.hint("bytes_per_sample_hint", std::vector<int64_t>{0},
                "Accepted for compatibility; buffers find their size by themselves.");
  }
}

void SchemaBase::Draft::publish() && {
  add_common_arguments();
  schema.max_inputs = std::max(schema.max_inputs, static_cast<int>(schema.inputs.size()));
  schema.min_inputs =
      static_cast<int>(std::count_if(schema.inputs.begin(), schema.inputs.end(),
                                     [](const InputInfo& input) { return !input.is_optional; }));

  std::vector<OpSchema> schemas{schema};
  for (const std::string& alias : aliases) {
    schemas.push_back(schema);
    schemas.back().name = alias;
    schemas.back().alias_of = schema.name;
  }
  registry::add(std::move(schemas));
}

InputInfo& SchemaBase::input(const char* name, const char* doc) {
  return schema().inputs.emplace_back(InputInfo{name, doc});
}

void SchemaBase::outputs(int count) {
  schema().num_outputs = [count](const OpSpec&) { return count; };
}

void SchemaBase::random() {
  if (std::exchange(schema().is_random, true)) return;
  add_argument("seed", "Fixes this operator's numbers; if -1, they follow the pipeline's seed.",
               ArgTraits<int64_t>::kType, int64_t{-1});
}

void SchemaBase::picks_data(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(schema().arguments, name, &ArgInfo::name);
    require(found != schema().arguments.end(), "argument `{}` is not declared", name);
    found->picks_data = true;
  }
}

void SchemaBase::renamed(const char* old_name, const char* name) {
  ArgInfo info = *schema().find_argument(name);
  info.renamed_to = std::exchange(info.name, old_name);
  info.doc = fmt::format("Old name of `{}`.", name);
  info.required = false;
  schema().arguments.push_back(std::move(info));
}

ArgInfo& SchemaBase::add_argument(const char* name, const char* doc, ArgType type,
                                  std::optional<ArgValue> default_value) {
  return schema().arguments.emplace_back(ArgInfo{name, doc, type, std::move(default_value)});
}

void SchemaBase::with_value(const Node& node, const char* name,
                            const std::function<void(const ArgValue&, bool given)>& bind) {
  try {
    if (const auto given = node.spec.arguments.find(name); given != node.spec.arguments.end()) {
      bind(given->second, true);
    } else if (const auto& fallback = node.schema->find_argument(name)->default_value) {
      bind(*fallback, false);
    }
  } catch (const Error& error) {
    fail(error.kind(), "argument `{}`: {}", name, error.what());
  }
}

}  // namespace headrace
