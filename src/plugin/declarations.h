// What a plugin's entry point declares: copied, and checked piece by piece.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "headrace/plugin_abi.h"
#include "op/schema.h"

namespace headrace::plugin {

struct DeclaredSchema {
  OpSchema schema;  // without its parents' arguments, and without a way to make it
  std::vector<std::string> parents;
  bool is_abstract = false;
  std::string warning;
  std::map<std::string, std::string> argument_warnings;
  decltype(HeadraceSchema::count_outputs) count_outputs = nullptr;
  void* context = nullptr;
};

// Throws unless an operator can have that many.
int checked_outputs(int count);

// A source runs on the CPU, and excludes operators.
struct Implementation {
  std::map<Backend, HeadraceOperator> operators;
  std::optional<HeadraceSource> source;
};

struct Declarations {
  std::map<std::string, DeclaredSchema> schemas;
  std::map<std::string, Implementation> implementations;

  void add(const HeadraceSchema& schema);
  void add(const HeadraceOperator& op);
  void add(const HeadraceSource& source);

  bool empty() const { return schemas.empty() && implementations.empty(); }

  // Adds another library's.
  void merge(const Declarations& other);

 private:
  void add_schema(const DeclaredSchema& declared);
  void add_operator(const std::string& name, Backend backend, const HeadraceOperator& op);
  void add_source(const std::string& name, const HeadraceSource& source);
};

}  // namespace headrace::plugin

struct HeadraceRegistrar {
  headrace::plugin::Declarations declarations;
  std::string refusal;  // the first, which counts even if the plugin ignores it
  bool asks_again = false;
};
