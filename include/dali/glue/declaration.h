// Gathers a plugin's schemas and operators as it is loaded, and hands them to Headrace.
#pragma once

#include <cstring>
#include <memory>

#include "dali/glue/arena.h"
#include "dali/glue/host.h"
#include "dali/glue/schema.h"
#include "dali/glue/spec.h"

namespace dali {
inline namespace HEADRACE_HEADERS {
namespace glue {

// Takes the result of the calls after DALI_SCHEMA. Copying it would be slow to compile.
struct MadeSchema {
  MadeSchema(OpSchema&& made) : MadeSchema(made) {}
  __attribute__((noinline, cold)) MadeSchema(OpSchema& made)
      : schema(new OpSchema(std::move(made))) {}
  std::unique_ptr<OpSchema> schema;
};

// One use of DALI_SCHEMA or of a registering macro. Making it cannot fail: an exception in a static
// initialiser would end the process, so the work waits for the entry point.
struct Declaration {
  using Declare = void (*)(Declaration&, HeadraceRegistrar*);

  Declaration(Declaration*& library, const char* schema_name, Declare function) noexcept
      : name(schema_name), declare(function), first(library), next(library) {
    library = this;
  }
  DISABLE_COPY_MOVE_ASSIGN(Declaration);

  OpSpec make_spec(const HeadraceSpec& spec) const {
    const OpSchema* own = nullptr;
    for (const Declaration* other = first; other != nullptr; other = other->next) {
      if (other->schema != nullptr && std::strcmp(other->name, name) == 0) own = other->schema;
    }
    return {spec, own};
  }

  // Takes the schema, which stays for the rest of the process.
  __attribute__((noinline, cold)) void add_schema(MadeSchema& made, HeadraceRegistrar* registrar) {
    OpSchema& kept = *made.schema.release();
    schema = &kept;
    if (!kept.call_doc_.empty()) kept.doc_.append("\n\n").append(kept.call_doc_);

    Arena arena;
    auto* inputs = arena.make<const HeadraceInput*>(kept.inputs_.size());
    auto* arguments = arena.make<const HeadraceArgument*>(kept.arguments_.size());
    auto* parents = arena.make<const char*>(kept.parents_.size());
    auto lent = blank<HeadraceSchema>();
    for (const auto& input : kept.inputs_) inputs[lent.num_inputs++] = describe(input, arena);
    for (const auto& each : kept.arguments_)
      arguments[lent.num_arguments++] = describe(each, arena);
    for (const auto& parent : kept.parents_) parents[lent.num_parents++] = parent.c_str();
    lent.inputs = inputs;
    lent.arguments = arguments;
    lent.parents = parents;
    lent.name = name;
    lent.doc = kept.doc_.c_str();
    lent.warning = kept.warning_.c_str();
    lent.flags = kept.flags_;
    lent.min_inputs = kept.min_inputs_;
    lent.max_inputs = kept.max_inputs_;
    lent.num_outputs = kept.num_outputs_;
    if (kept.count_outputs_ || kept.count_more_outputs_) lent.count_outputs = count_outputs;
    lent.context = &kept;
    lent.alias_of = kept.alias_of_.c_str();
    check(host_table->add_schema(registrar, &lent));
  }

  const char* name;
  Declare declare;
  Declaration*& first;  // of its library
  Declaration* next;
  const OpSchema* schema = nullptr;
  bool is_declared = false;

 private:
  static const HeadraceInput* describe(const OpSchema::Input& input, Arena& arena) {
    HeadraceInput& lent = *arena.make<HeadraceInput>() = blank<HeadraceInput>();
    auto* layouts = arena.make<const char*>(input.layouts.size());
    for (const TensorLayout& layout : input.layouts) layouts[lent.num_layouts++] = layout.c_str();
    lent.layouts = layouts;
    lent.name = input.name.c_str();
    lent.doc = input.doc.c_str();
    lent.place = HEADRACE_INPUT_ANYWHERE;
    if (input.device == InputDevice::MatchBackend) lent.place = HEADRACE_INPUT_AS_BACKEND;
    if (input.device == InputDevice::CPU) lent.place = HEADRACE_INPUT_ON_HOST;
    return &lent;
  }

  static const HeadraceArgument* describe(const Argument& argument, Arena& arena) {
    HeadraceArgument& lent = *arena.make<HeadraceArgument>() = blank<HeadraceArgument>();
    lent.name = argument.name.c_str();
    lent.doc = argument.doc.c_str();
    lent.renamed_to = argument.renamed_to.c_str();
    lent.warning = argument.warning.c_str();
    lent.kind = argument.kind;
    lent.flags = argument.flags;
    lent.num_values = argument.count;
    if (is_text(argument.kind)) {
      auto* texts = arena.make<HeadraceText>(argument.count);
      for (size_t i = 0, at = 0; i < argument.count; i++) texts[i] = lend(argument.unpack_text(at));
      lent.values = texts;
    } else {
      lent.values = std::memcpy(arena.make<int64_t>(argument.count), argument.packed.data(),
                                argument.packed.size());
    }
    return &lent;
  }

  static HeadraceStatus count_outputs(void* context, const HeadraceSpec* from, int32_t* count) {
    return serve([&] {
      const auto* own = static_cast<const OpSchema*>(context);
      const OpSpec spec(*from, own);
      *count = own->CalculateOutputs(spec) + own->CalculateAdditionalOutputs(spec);
    });
  }
};

// Hidden, so that each library has its own.
__attribute__((visibility("hidden"))) inline Declaration* declarations = nullptr;

}  // namespace glue
}  // namespace HEADRACE_HEADERS
}  // namespace dali

// Each Declaration lies in this section, which shows that a file has operators even where the
// linker has hidden the entry point. That itself shows nothing, since any client of these headers
// has it.
#define HEADRACE_DECLARATION \
  __attribute__((section("headrace_operators"))) ::dali::glue::Declaration

extern "C" __attribute__((visibility("default"), used)) inline HeadraceStatus HEADRACE_PLUGIN_ENTRY(
    const HeadraceHost* host, HeadraceRegistrar* registrar) {
  ::dali::glue::set_host(host);
  // A static initialiser may look an operator up before later ones have declared theirs.
  host->ask_again(registrar);
  try {
    for (auto* each = ::dali::glue::declarations; each != nullptr; each = each->next) {
      if (!std::exchange(each->is_declared, true)) each->declare(*each, registrar);
    }
    return HEADRACE_OK;
  } catch (...) {
    return ::dali::glue::report_exception();
  }
}

// The calls that follow this macro initialise a thread_local variable. They therefore run when the
// entry point first touches it, where an exception can be caught, and not while the library loads.
#define DALI_SCHEMA(Name)                                                         \
  namespace {                                                                     \
  struct HeadraceSchemaOf##Name {                                                 \
    static thread_local ::dali::glue::MadeSchema headrace_schema;                 \
  };                                                                              \
  HEADRACE_DECLARATION headrace_schema_of_##Name(                                 \
      ::dali::glue::declarations, #Name,                                          \
      [](::dali::glue::Declaration& self, HeadraceRegistrar* registrar) {         \
        self.add_schema(HeadraceSchemaOf##Name::headrace_schema, registrar);      \
      });                                                                         \
  }                                                                               \
  thread_local ::dali::glue::MadeSchema HeadraceSchemaOf##Name::headrace_schema = \
      ::dali::OpSchema(#Name)

#define DALI_SCHEMA_ALIAS(Alias, Name) DALI_SCHEMA(Alias).AliasFor(#Name)
