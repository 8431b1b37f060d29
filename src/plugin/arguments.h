// Arguments as the plugin ABI holds them.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "headrace/plugin_abi.h"
#include "op/schema.h"

namespace headrace::plugin {

// An argument that a plugin declares.
ArgInfo read_argument(const HeadraceArgument& argument);

// Shows a use of an operator to its plugin. What it is made from must outlive it.
class SpecView {
 public:
  // While the graph is being defined.
  SpecView(const OpSchema& schema, const OpSpec& spec);

  // In a pipeline.
  explicit SpecView(const Node& node);

  SpecView(const SpecView&) = delete;
  SpecView& operator=(const SpecView&) = delete;

  const HeadraceSpec* get();

 private:
  HeadraceArgument& add(const char* name, ArgType type);
  void add_implicit(const char* name, ArgKind kind, ArgValue value);
  void set_value(HeadraceArgument& argument, const ArgValue& value);

  HeadraceSpec spec_;
  std::map<std::string_view, HeadraceArgument> arguments_;
  std::vector<const HeadraceArgument*> pointers_;
  std::vector<int32_t> input_memory_;
  std::deque<ArgValue> implicit_values_;
  std::deque<std::variant<std::vector<int64_t>, std::vector<double>, std::vector<HeadraceText>>>
      arrays_;
};

}  // namespace headrace::plugin
