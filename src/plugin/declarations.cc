#include "plugin/declarations.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "plugin/arguments.h"
#include "plugin/boundary.h"

namespace headrace::plugin {
namespace {

// By their numbers in the ABI.
constexpr std::array kBackends{Backend::kCpu, Backend::kGpu, Backend::kMixed};
constexpr std::array kPlaces{InputDevice::kOperator, InputDevice::kHost, InputDevice::kAny};

constexpr std::array<std::string_view, 6> kReservedArguments{
    "device", "device_id", "max_batch_size", "name", "num_threads", "preserve"};

// Far above real use; it keeps a wrong number from exhausting the machine.
constexpr int kMaxEdges = 1 << 16;

bool is_identifier(std::string_view name) {
  const auto is_letter = [](char c) { return c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z'); };
  return !name.empty() && is_letter(name[0]) && std::all_of(name.begin(), name.end(), [&](char c) {
    return is_letter(c) || (c >= '0' && c <= '9');
  });
}

std::string read_schema_name(const char* text) {
  const std::string_view name = read_text(text);
  require(is_identifier(name) && !name.starts_with("__") && !name.ends_with("__"),
          "\"{}\" cannot name an operator; use letters, digits and `_`, with `__` between modules",
          name);
  return std::string(name);
}

InputInfo read_input(const HeadraceInput& input) {
  require(input.place >= 0 && input.place < std::ssize(kPlaces), "the place {} is unknown",
          input.place);
  InputInfo info{.name = std::string(read_text(input.name)),
                 .doc = std::string(read_text(input.doc)),
                 .device = kPlaces[input.place]};
  for (const char* layout : read_array(input.layouts, input.num_layouts, "layouts")) {
    info.allowed_layouts.emplace_back(read_text(layout));
  }
  return info;
}

void read_inputs(const HeadraceSchema& from, OpSchema& schema) {
  require(from.min_inputs >= 0 && from.min_inputs <= std::min(from.max_inputs, kMaxEdges),
          "it cannot take from {} to {} inputs", from.min_inputs, from.max_inputs);
  require(from.num_inputs <= from.max_inputs, "it describes {} inputs, but takes at most {}",
          from.num_inputs, from.max_inputs);
  schema.min_inputs = from.min_inputs;
  schema.max_inputs = from.max_inputs;
  for (const HeadraceInput* input : read_array(from.inputs, from.num_inputs, "inputs")) {
    schema.inputs.push_back(read_input(read_struct(input, "an input")));
  }
  // One more stands for all that are not described.
  const int described = std::max(from.num_inputs, from.min_inputs);
  schema.inputs.resize(described + (described < from.max_inputs ? 1 : 0));

  for (int i = 0; i < std::ssize(schema.inputs); i++) {
    InputInfo& info = schema.inputs[i];
    info.is_optional = i >= from.min_inputs;
    if (!is_identifier(info.name)) {
      info.name = from.max_inputs == 1 ? "input" : fmt::format("input{}", i);
    }
  }
}

void add_argument(const HeadraceArgument& argument, DeclaredSchema& declared) {
  const std::string name(read_text(argument.name));
  try {
    require(!name.empty(), "it needs a name");
    require(std::find(kReservedArguments.begin(), kReservedArguments.end(), name) ==
                kReservedArguments.end(),
            "every operator has it already; choose another name");
    require(declared.schema.find_argument(name) == nullptr, "it is declared twice; remove one");
    declared.schema.arguments.push_back(read_argument(argument));
  } catch (const Error& error) {
    fail("argument `{}`: {}", name, error.what());
  }
  if (!read_text(argument.warning).empty()) declared.argument_warnings[name] = argument.warning;
}

void read_schema(const HeadraceSchema& from, DeclaredSchema& declared) {
  OpSchema& schema = declared.schema;
  schema.doc = read_text(from.doc);
  schema.never_pruned = (from.flags & HEADRACE_SCHEMA_NO_PRUNE) != 0;
  schema.is_hidden = (from.flags & HEADRACE_SCHEMA_INTERNAL) != 0;
  declared.is_abstract = (from.flags & HEADRACE_SCHEMA_ABSTRACT) != 0;
  schema.alias_of = read_text(from.alias_of);
  declared.warning = read_text(from.warning);
  declared.count_outputs = from.count_outputs;
  declared.context = from.context;

  read_inputs(from, schema);
  schema.num_outputs = [count = checked_outputs(from.num_outputs)](const OpSpec&) { return count; };
  for (const auto* argument : read_array(from.arguments, from.num_arguments, "arguments")) {
    add_argument(read_struct(argument, "an argument"), declared);
  }
  for (const char* parent : read_array(from.parents, from.num_parents, "parents")) {
    declared.parents.emplace_back(read_text(parent));
  }
}

}  // namespace

int checked_outputs(int count) {
  require(count >= 0 && count <= kMaxEdges, "it cannot have {} outputs", count);
  return count;
}

void Declarations::add(const HeadraceSchema& schema) {
  DeclaredSchema declared{.schema = {.name = read_schema_name(schema.name)}};
  try {
    read_schema(schema, declared);
  } catch (const Error& error) {
    fail("schema {}: {}", declared.schema.name, error.what());
  }
  add_schema(declared);
}

void Declarations::add(const HeadraceOperator& op) {
  const std::string name = read_schema_name(op.schema);
  require(op.backend >= 0 && op.backend < std::ssize(kBackends),
          "operator {}: the backend {} is unknown", name, op.backend);
  require(op.run != nullptr, "operator {} has no `run`", name);
  require((op.save_state == nullptr) == (op.restore_state == nullptr),
          "operator {} must have both `save_state` and `restore_state`, or neither", name);
  const int feeding = (op.describe_feeding != nullptr) + (op.feed != nullptr) +
                      (op.plan_turn != nullptr) + (op.stop_waiting != nullptr);
  require(feeding == 0 || feeding == 4,
          "operator {} must have all or none of `describe_feeding`, `feed`, `plan_turn` and "
          "`stop_waiting`",
          name);
  add_operator(name, kBackends[op.backend], op);
}

void Declarations::add(const HeadraceSource& source) {
  const std::string name = read_schema_name(source.schema);
  require(source.describe != nullptr && source.load != nullptr,
          "data source {} needs both `describe` and `load`", name);
  add_source(name, source);
}

void Declarations::merge(const Declarations& other) {
  for (const auto& [name, declared] : other.schemas) add_schema(declared);
  for (const auto& [name, implementation] : other.implementations) {
    for (const auto& [backend, op] : implementation.operators) add_operator(name, backend, op);
    if (implementation.source) add_source(name, *implementation.source);
  }
}

void Declarations::add_schema(const DeclaredSchema& declared) {
  require(schemas.emplace(declared.schema.name, declared).second,
          "schema {} is declared twice; keep DALI_SCHEMA out of headers", declared.schema.name);
}

void Declarations::add_operator(const std::string& name, Backend backend,
                                const HeadraceOperator& op) {
  Implementation& implementation = implementations[name];
  require(!implementation.source && implementation.operators.emplace(backend, op).second,
          "{} is registered twice for \"{}\"; remove one", name, backend);
}

void Declarations::add_source(const std::string& name, const HeadraceSource& source) {
  require(implementations.emplace(name, Implementation{.source = source}).second,
          "data source {} is registered twice, or as an operator too; remove one", name);
}

}  // namespace headrace::plugin
