// The nodes of a graph. They are plain values that refer to their operators, and nothing runs or
// is checked until a Pipeline is made of them.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "headrace/cpp/base.hpp"

namespace headrace {
inline namespace cpp_1 {

// The user's line that made a node, for error messages. Leave such parameters to their default.
struct Origin {
  Origin(const char* in_file = __builtin_FILE(), int at_line = __builtin_LINE(),
         const char* in_function = __builtin_FUNCTION())
      : file(in_file), line(at_line), function(in_function) {}

  const char* file;
  int line;
  const char* function;
};

namespace detail {
struct Operator;
class GraphWriter;
}  // namespace detail

// One output of an operator.
class Node {
 public:
  explicit Node(std::shared_ptr<const detail::Operator> source) : source_(std::move(source)) {}
  Node(const Node&) = default;  // and no move, so that a node always has an operator
  Node& operator=(const Node&) = default;

  // The same data, copied to that device unless it is there.
  Node gpu() const { return on(Device::gpu); }
  Node cpu() const { return on(Device::cpu); }

  // Other outputs of the same operator, for those whose number depends on their arguments.
  Node output(int index) const {
    Node other(source_);
    other.index_ = index;
    return other;
  }
  template <size_t kCount>
  std::array<Node, kCount> outputs() const {
    return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      return std::array<Node, kCount>{output(kIndex)...};
    }
    (std::make_index_sequence<kCount>());
  }

 private:
  friend class detail::GraphWriter;

  Node on(Device device) const {
    Node moved = *this;
    moved.device_ = device;
    return moved;
  }

  std::shared_ptr<const detail::Operator> source_;
  int index_ = 0;
  std::optional<Device> device_;  // if none, where it is made
};

template <class T>
concept Text = std::convertible_to<T, std::string> || std::same_as<T, std::string_view>;

template <class T>
concept Enum =
    std::same_as<T, DType> || std::same_as<T, ImageType> || std::same_as<T, Interpolation>;

template <class T>
concept Scalar = Number<T> || Enum<T> || Text<T>;

template <class T>
concept ListOfScalars = !Scalar<T> && requires(const T& list) {
  requires Scalar<std::remove_cvref_t<decltype(*std::begin(list))>>;
};

namespace detail {

// One of its members is used. The library takes a list of one for a scalar.
struct Contents {
  daliDataType_t type = DALI_NO_TYPE;
  std::vector<int64_t> integers;
  std::vector<float> reals;
  std::vector<std::string> texts;
  std::optional<Node> node;
};

}  // namespace detail

// The value of any argument: a constant, a list of constants, or a node with one for each sample.
class Value {
 public:
  Value() = default;  // not given
  Value(const Node& node) { create().node = node; }

  template <Scalar T>
  Value(const T& scalar) {
    append(create_for<T>(), scalar);
  }
  template <Scalar T>
  Value(std::initializer_list<T> list) {
    assign(list);
  }
  template <ListOfScalars List>
  Value(const List& list) {
    assign(list);
  }

  // Options have many values, and to inline these for each would double a program's compile time.
  [[gnu::noinline]] Value(const Value&) = default;
  [[gnu::noinline]] Value& operator=(const Value&) = default;
  [[gnu::noinline]] ~Value() = default;

  bool is_given() const { return contents_ != nullptr; }

 protected:
  template <class List>
  void assign(const List& list) {
    detail::Contents& contents = create_for<std::remove_cvref_t<decltype(*std::begin(list))>>();
    for (const auto& item : list) append(contents, item);
  }

 private:
  friend class detail::GraphWriter;

  [[gnu::noinline]] detail::Contents& create() {
    return *(contents_ = std::make_shared<detail::Contents>());
  }

  template <class T>
  detail::Contents& create_for() {
    detail::Contents& contents = create();
    contents.type = std::floating_point<T> ? DALI_FLOAT_VEC : DALI_INT64_VEC;
    if (Text<T>) contents.type = DALI_STRING_VEC;
    return contents;
  }

  template <class T>
  static void append(detail::Contents& contents, const T& item) {
    if constexpr (Text<T>) {
      contents.texts.emplace_back(item);
    } else if constexpr (std::floating_point<T>) {
      contents.reals.push_back(static_cast<float>(item));
    } else {
      contents.integers.push_back(static_cast<int64_t>(item));
    }
  }

  std::shared_ptr<detail::Contents> contents_;  // never changed once it is filled
};

using Arguments = std::vector<std::pair<std::string, Value>>;

// What every operator takes besides its own arguments.
struct CallOptions {
  std::optional<Device> device = {};  // by default the GPU if an input is there
  std::string name = {};              // names the operator in errors, traces and `epoch_size`
};

namespace detail {

struct Operator {
  std::string schema, display_name;
  std::vector<Node> inputs;
  Arguments arguments;
  CallOptions options;
  Origin origin;
  uint64_t serial_number = next_serial_number++;  // a producer's is lower than its consumers'

  static inline std::atomic<uint64_t> next_serial_number = 0;
};

inline Node make_node(Operator&& source) {
  return Node(std::make_shared<const Operator>(std::move(source)));
}

}  // namespace detail

// Any operator by the name of its schema, such as a plugin's. Its arguments are checked when the
// Pipeline is made.
//
//   Node counts = call("NaiveHistogram", {images}, {{"n_bins", 16}});
inline Node call(const std::string& schema, std::vector<Node> inputs, Arguments arguments = {},
                 CallOptions options = {}, Origin origin = {}) {
  return detail::make_node(
      {schema, schema, std::move(inputs), std::move(arguments), std::move(options), origin});
}

struct InputOptions {
  Device device = Device::cpu;
  std::optional<DType> dtype = {};  // these three are checked in each batch, if they are given
  std::string layout = {};
  std::optional<int> ndim = {};
};

// Batches that the program gives to Pipeline::feed under this name.
inline Node input(const std::string& name, const InputOptions& options = {}, Origin origin = {}) {
  if (name.empty()) detail::refuse("an input needs a name");
  Arguments arguments{{"layout", options.layout}};
  if (options.dtype) arguments.emplace_back("dtype", *options.dtype);
  if (options.ndim) arguments.emplace_back("ndim", *options.ndim);
  return detail::make_node(
      {"ExternalSource", "input", {}, std::move(arguments), {options.device, name}, origin});
}

// The same array for every sample. Without a `shape` it has one axis. Doubles become float32.
template <Number T>
Node constant(const std::vector<T>& values, std::optional<std::vector<int64_t>> shape = {},
              const std::string& layout = {}, Origin origin = {}) {
  if constexpr (dtype_of<T> == DType::uint64) {
    for (const T value : values) {
      if (value > INT64_MAX)
        detail::refuse("a constant must fit in int64, got " + std::to_string(value));
    }
  }
  if (!shape) shape = std::vector{static_cast<int64_t>(values.size())};
  const DType dtype = std::floating_point<T> ? DType::float32 : dtype_of<T>;
  Arguments arguments{{std::floating_point<T> ? "fdata" : "idata", values},
                      {"dtype", dtype},
                      {"shape", *shape},
                      {"layout", layout}};
  return detail::make_node({"Constant", "constant", {}, std::move(arguments), {}, origin});
}

template <Number T>
Node constant(std::initializer_list<T> values, std::optional<std::vector<int64_t>> shape = {},
              const std::string& layout = {}, Origin origin = {}) {
  return constant(std::vector<T>(values), std::move(shape), layout, origin);
}

}  // namespace cpp_1
}  // namespace headrace
