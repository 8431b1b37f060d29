#include "plugin/linker.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "core/warning.h"
#include "op/registry.h"
#include "op/schema_builder.h"
#include "plugin/arguments.h"
#include "plugin/boundary.h"
#include "plugin/operators.h"
#include "plugin/readers.h"

namespace headrace::plugin {
namespace {

// What DALI calls the arguments that its readers share.
constexpr std::string_view kReaderParent = "LoaderBase";

// The same for the operators that users feed.
constexpr std::string_view kInputParent = "InputOperatorBase";

OpSchema input_arguments() {
  const auto flag = [](const char* name, const char* doc) {
    return ArgInfo{name, doc, {ArgKind::kBool}, ArgValue(false)};
  };
  return {
      .arguments = {
          flag("blocking", "Wait for a batch to be fed, instead of failing when there is none."),
          flag("no_copy",
               "Use the fed memory itself. It must not change while the pipeline has it.")}};
}

void add_missing_arguments(OpSchema& schema, const OpSchema& from) {
  for (const ArgInfo& argument : from.arguments) {
    if (schema.find_argument(argument.name) == nullptr) schema.arguments.push_back(argument);
  }
}

void resolve_old_names(OpSchema& schema) {
  for (ArgInfo& old : schema.arguments) {
    if (old.renamed_to.empty()) continue;
    const ArgInfo* current = schema.find_argument(old.renamed_to);
    require(current != nullptr && current->renamed_to.empty(),
            "schema {}: argument `{}` is renamed to `{}`, which must be declared too", schema.name,
            old.name, old.renamed_to);
    old.type = current->type;
    old.per_sample = current->per_sample;
    old.required = false;
  }
}

void add_reader_arguments(OpSchema& schema) {
  require(schema.max_inputs == 0, "data source {} cannot take inputs", schema.name);
  for (const ArgInfo& shared : reader_arguments().arguments) {
    const ArgInfo* own = schema.find_argument(shared.name);
    require(own == nullptr || (own->type.kind == shared.type.kind && !own->type.is_list),
            "data source {}: every reader has `{}`, with another type; choose another name",
            schema.name, shared.name);
  }
  add_missing_arguments(schema, reader_arguments());
  for (const ArgInfo& argument : schema.arguments) {
    require(!argument.per_sample, "data source {}: argument `{}` cannot be a data node",
            schema.name, argument.name);
  }
}

void warn_of_use(const DeclaredSchema& declared, const OpSpec& spec) {
  const std::string& name = spec.display_name.empty() ? spec.schema : spec.display_name;
  if (!declared.warning.empty()) warn(fmt::format("{}: {}", name, declared.warning));
  for (const auto& [argument, warning] : declared.argument_warnings) {
    if (spec.arguments.contains(argument) || spec.argument_inputs.contains(argument)) {
      warn(fmt::format("{}: argument `{}`: {}", name, argument, warning));
    }
  }
}

OpSchema complete(DeclaredSchema declared, const Implementation& implementation) {
  SchemaBase::Draft draft{std::move(declared.schema)};
  if (implementation.source) {
    add_reader_arguments(draft.schema);
    draft.schema.backends = {Backend::kCpu};
  }
  for (const auto& [backend, op] : implementation.operators) {
    draft.schema.backends.push_back(backend);
  }
  // Any plugin may read its seed.
  draft.schema.is_random = draft.schema.find_argument("seed") != nullptr;
  SchemaBase(draft).random();
  draft.add_common_arguments();
  resolve_old_names(draft.schema);

  declared.schema = draft.schema;
  const auto kept = std::make_shared<const DeclaredSchema>(std::move(declared));
  if (kept->count_outputs != nullptr) {
    draft.schema.num_outputs = [kept](const OpSpec& spec) {
      int32_t count = 0;
      call(kept->count_outputs, kept->context, SpecView(kept->schema, spec).get(), &count);
      return checked_outputs(count);
    };
  }
  draft.schema.make = [kept, implementation](const Node& node) {
    warn_of_use(*kept, node.spec);
    if (implementation.source) return make_reader(*implementation.source, node);
    return make_operator(implementation.operators.at(node.backend()), node);
  };
  return std::move(draft.schema);
}

void check_name_is_free(const std::string& name, const std::string& library) {
  const OpSchema* taken = registry::find(name);
  if (taken == nullptr) return;
  require(!taken->library.empty(),
          "there is already a built-in operator named {}; rename the plugin's", name);
  require(taken->library != library,
          "there is already an operator named {}, from an earlier build of this file; start a new "
          "process to load this build",
          name);
  fail("there is already an operator named {}, from {}; load only one of the two, or rename one",
       name, taken->library);
}

// Follows aliases to an operator, which is among `own` or else registered.
OpSchema make_alias(const DeclaredSchema& alias, const Declarations& declarations,
                    const std::vector<OpSchema>& own) {
  const std::string& name = alias.schema.name;
  require(!declarations.implementations.contains(name),
          "{} is an alias, so it cannot have an operator of its own", name);
  std::string target = alias.schema.alias_of;
  for (size_t steps = 0; declarations.schemas.contains(target); steps++) {
    const std::string& next = declarations.schemas.at(target).schema.alias_of;
    if (next.empty()) break;
    require(steps < declarations.schemas.size(), "the alias {} leads in a circle", name);
    target = next;
  }
  const auto found = std::ranges::find(own, target, &OpSchema::name);
  const OpSchema* original = found != own.end() ? &*found : registry::find(target);
  require(original != nullptr, "{} is an alias of {}, which is no operator", name, target);

  OpSchema schema = *original;
  schema.name = name;
  schema.is_hidden = alias.schema.is_hidden;
  if (schema.alias_of.empty()) schema.alias_of = target;
  if (!alias.schema.doc.empty()) schema.doc = alias.schema.doc;
  schema.make = [alias, make = original->make](const Node& node) {
    warn_of_use(alias, node.spec);
    return make(node);
  };
  return schema;
}

bool is_a_parent(const std::string& name, const Declarations& declarations) {
  return std::any_of(declarations.schemas.begin(), declarations.schemas.end(), [&](auto& entry) {
    const std::vector<std::string>& parents = entry.second.parents;
    return std::find(parents.begin(), parents.end(), name) != parents.end();
  });
}

}  // namespace

std::vector<std::string> Linker::publish(const Declarations& declarations,
                                         const std::string& library) {
  for (const auto& [name, implementation] : declarations.implementations) {
    check_name_is_free(name, library);
    require(declarations.schemas.contains(name),
            "operator {0} has no schema; add DALI_SCHEMA({0}) to the plugin", name);
  }

  std::vector<OpSchema> schemas;
  std::vector<std::string> names;
  Parents parents;
  for (const auto& [name, declared] : declarations.schemas) {
    if (!declared.schema.alias_of.empty()) continue;
    DeclaredSchema whole = inherit(declared, declarations, {});
    whole.schema.library = library;
    const auto implementation = declarations.implementations.find(name);
    if (implementation != declarations.implementations.end()) {
      schemas.push_back(complete(std::move(whole), implementation->second));
      names.push_back(name);
    } else {
      require(declared.is_abstract || is_a_parent(name, declarations),
              "schema {0} has no operator; add DALI_REGISTER_OPERATOR({0}, ...), and check that "
              "its file is linked in",
              name);
      parents.emplace(name, std::move(whole));
    }
  }
  for (const auto& [name, declared] : declarations.schemas) {
    if (declared.schema.alias_of.empty()) continue;
    check_name_is_free(name, library);
    schemas.push_back(make_alias(declared, declarations, schemas));
    schemas.back().library = library;
    names.push_back(name);
  }
  registry::add(std::move(schemas));
  parents_.merge(parents);
  return names;
}

DeclaredSchema Linker::inherit(const DeclaredSchema& child, const Declarations& declarations,
                               std::vector<std::string> lineage) const {
  const std::string& name = child.schema.name;
  require(std::find(lineage.begin(), lineage.end(), name) == lineage.end(),
          "schema {} is its own ancestor; remove an AddParent", name);
  lineage.push_back(name);

  if (!child.schema.alias_of.empty())
    return find_parent(child.schema.alias_of, declarations, lineage);

  DeclaredSchema whole = child;
  for (const std::string& parent_name : child.parents) {
    DeclaredSchema parent = find_parent(parent_name, declarations, lineage);
    add_missing_arguments(whole.schema, parent.schema);
    whole.argument_warnings.merge(parent.argument_warnings);
  }
  return whole;
}

DeclaredSchema Linker::find_parent(const std::string& name, const Declarations& declarations,
                                   const std::vector<std::string>& lineage) const {
  if (const auto own = declarations.schemas.find(name); own != declarations.schemas.end()) {
    return inherit(own->second, declarations, lineage);
  }
  if (const auto earlier = parents_.find(name); earlier != parents_.end()) return earlier->second;
  if (name == kReaderParent) {
    // In DALI it is not among them, so plugins that want it declare it themselves.
    DeclaredSchema shared{reader_arguments()};
    std::erase_if(shared.schema.arguments,
                  [](const ArgInfo& argument) { return argument.name == "shuffle_after_epoch"; });
    return shared;
  }
  if (name == kInputParent) return {input_arguments()};
  const OpSchema* registered = registry::find(name);
  require(registered != nullptr,
          "schema {} has the parent {}, which is unknown; load the plugin that declares it first, "
          "or declare its arguments yourself",
          lineage.back(), name);
  return {*registered};
}

}  // namespace headrace::plugin
