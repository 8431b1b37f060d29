#include "graph/definition.h"

#include <utility>

#include "graph/dali_2.h"
#include "op/blame.h"
#include "op/registry.h"

namespace headrace {

Definition::Definition(PipelineDef start) : def_(std::move(start)) {
  for (const OpSpec& spec : def_.ops) note_names(spec);
}

const OpSpec& Definition::add(OpSpec spec) {
  try {
    complete(spec);
    check_names(spec);
  } catch (const Error& error) {
    throw blame(spec, error);
  }
  note_names(spec);
  return def_.ops.emplace_back(std::move(spec));
}

void Definition::complete(OpSpec& spec) {
  const OpSchema& schema = registry::get(spec.schema);
  require(schema.can_be_saved, "it runs Python code, so only Python can add it");
  // A saved pipeline may have made-up names of its own.
  while (spec.name.empty()) {
    if (std::string name = builder_.new_name(spec.schema); !operators_.contains(name)) {
      spec.name = std::move(name);
    }
  }
  // Saved groups are numbers, and must not meet a client's.
  spec.seed_group = spec.seed_group.empty() ? "of " + spec.name : "named " + spec.seed_group;

  dali_2::follow_if_chosen(spec);
  schema.normalize(spec);
  if (spec.outputs.empty()) {
    for (int i = 0; EdgeRef & input : spec.inputs) {
      try {
        input.device = place_input(schema, i, spec.backend, input.device);
      } catch (const Error& error) {
        fail(error.kind(), "input {}: {}", i, error.what());
      }
      i++;
    }
    add_outputs(schema, spec);
  }
  const int expected = schema.num_outputs(spec);
  require(std::ssize(spec.outputs) == expected, "expected {} output(s), got {}", expected,
          spec.outputs.size());
}

void Definition::check_names(const OpSpec& spec) const {
  require(!operators_.contains(spec.name), "another operator is named \"{}\" too", spec.name);
  const auto check_input = [&](const EdgeRef& input) {
    require(edges_.contains(input.name), "no operator before it makes its input \"{}\"",
            input.name);
  };
  for (const EdgeRef& input : spec.inputs) check_input(input);
  for (const auto& [argument, input] : spec.argument_inputs) check_input(input);

  std::set<std::string_view> own;
  for (const EdgeRef& output : spec.outputs) {
    require(!edges_.contains(output.name) && own.insert(output.name).second,
            "another output is named \"{}\" too", output.name);
    require(output.device == output_device(spec.backend),
            "with device=\"{}\", its output \"{}\" cannot be on the {}", spec.backend, output.name,
            output.device);
  }
}

void Definition::note_names(const OpSpec& spec) {
  operators_.insert(spec.name);
  for (const EdgeRef& output : spec.outputs) edges_.insert(output.name);
}

}  // namespace headrace
