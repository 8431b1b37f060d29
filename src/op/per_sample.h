// An argument that is either a constant or another node's output.
#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "op/argument.h"
#include "op/sample.h"

namespace headrace {

// A host tensor as the value of argument `name`. Numbers convert as constants do; a list takes the
// elements of any shape, and a scalar takes a tensor of one element.
ArgValue read_argument(const View& tensor, ArgType type, std::string_view name);

// The same as a `T`. Inputs that hold parameters are read by these rules too.
template <class T>
T read_as(const View& values, std::string_view name) {
  return ArgTraits<T>::from_value(read_argument(values, ArgTraits<T>::kType, name));
}

template <class T>
class PerSample {
 public:
  PerSample() = default;
  PerSample(T constant, bool given) : constant_(std::move(constant)), given_(given) {}
  PerSample(int edge, std::string_view name) : edge_(edge), name_(name), given_(true) {}

  // Whether the user gave the argument. One with no default must not be read otherwise.
  bool given() const { return given_; }

  // The value, unless it comes from a node or there is none.
  const std::optional<T>& constant() const { return constant_; }

  // The node's output for this sample, if the argument is a node.
  const Tensor* tensor(const Sample& sample) const {
    return edge_ < 0 ? nullptr : &sample.edge(edge_);
  }

  T operator()(const Sample& sample) const {
    if (edge_ < 0) return constant_.value();
    return read_as<T>(sample.edge(edge_), name_);
  }

  std::string_view name() const { return name_; }  // empty unless the argument is a node

 private:
  std::optional<T> constant_;
  int edge_ = -1;
  std::string_view name_;
  bool given_ = false;
};

}  // namespace headrace
