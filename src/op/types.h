// What is known of an edge's values when the pipeline is built, so that some mistakes show then.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/dtype.h"
#include "core/layout.h"
#include "op/schema.h"

namespace headrace {

// What is set holds for every sample. An empty layout says that they have none.
struct EdgeType {
  std::optional<DType> dtype;
  std::optional<int> rank;
  std::optional<Layout> layout;
  bool is_text = false;  // known to be. What Python feeds shows it only in its values

  static EdgeType plain(std::optional<DType> dtype, int rank) { return {dtype, rank, Layout()}; }
  static EdgeType bytes() { return plain(DType::kUint8, 1); }
  static EdgeType text() { return {DType::kUint8, 1, Layout(), true}; }
  static EdgeType of(std::optional<DType> dtype, Layout layout) {
    return {dtype, layout.size(), layout};
  }

  bool operator==(const EdgeType&) const = default;
};

// One node, as its schema's `infer_types` sees it. The operator has not been made yet.
class Types {
 public:
  // Throws if an input is known to fit none of the layouts that the schema lists.
  Types(const Node& node, std::vector<EdgeType> inputs);

  // With the layout that `Sample::layout` will give.
  const EdgeType& input(int i) const { return inputs_[i]; }

  EdgeType& output(int i) { return outputs_.at(i); }
  std::span<EdgeType> outputs() { return outputs_; }

  // The user's constant or else the default, if the operator has such an argument.
  template <class T>
  std::optional<T> argument(std::string_view name) const {
    const ArgValue* value = find_value(name);
    return value == nullptr ? std::nullopt : std::optional(ArgTraits<T>::from_value(*value));
  }

 private:
  const ArgValue* find_value(std::string_view name) const;

  const Node& node_;
  std::vector<EdgeType> inputs_, outputs_;
};

// The rule of many operators: the first output is as the first input, but for a `dtype` argument.
void like_input(Types& types);

}  // namespace headrace
