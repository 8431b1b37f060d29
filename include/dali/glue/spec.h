// One use of an operator: its arguments, and the number of its inputs and outputs.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "dali/glue/schema.h"
#include "dali/glue/value.h"
#include "dali/pipeline/workspace/workspace.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

inline StorageDevice ParseStorageDevice(std::string_view name) {
  if (name == "cpu" || name == "gpu")
    return name == "gpu" ? StorageDevice::GPU : StorageDevice::CPU;
  glue::fail("data is on \"cpu\" or \"gpu\", not \"%.*s\"", static_cast<int>(name.size()),
             name.data());
}

namespace glue {
class OperatorDesc;
}  // namespace glue

class OpSpec {
 public:
  // ---- For a program that makes a spec, and gives it to Pipeline::AddOperator. ----

  explicit OpSpec(std::string_view schema_name = {}) : schema_name_(schema_name) {}

  template <class T>
  OpSpec& SetArg(std::string_view name, const T& value) {
    glue::Argument& argument = new_argument(name, HEADRACE_ARGUMENT_GIVEN);
    argument.kind = glue::kind_of<T>();
    argument.append(value);
    return *this;
  }
  template <class T>
  OpSpec& AddArg(std::string_view name, const T& value) {
    check_is_new(name);
    return SetArg(name, value);
  }
  template <class T>
  OpSpec& AddArgIfNotExisting(std::string_view name, const T& value) {
    return ArgumentDefined(name) ? *this : SetArg(name, value);
  }

  // The argument takes a value for each sample from the edge `input`.
  OpSpec& AddArgumentInput(std::string_view name, std::string_view input) {
    check_is_new(name);
    new_argument(name, HEADRACE_ARGUMENT_NODE).packed = input;
    num_nodes_++;
    return *this;
  }

  OpSpec& AddInput(std::string name, StorageDevice device) {
    input_names_.push_back(std::move(name));
    input_memory_ += memory_of(device);
    return *this;
  }
  OpSpec& AddOutput(std::string name, StorageDevice device) {
    output_names_.push_back(std::move(name));
    output_memory_ += memory_of(device);
    num_outputs_++;
    return *this;
  }
  OpSpec& AddInput(std::string name, std::string_view device) {
    return AddInput(std::move(name), ParseStorageDevice(device));
  }
  OpSpec& AddOutput(std::string name, std::string_view device) {
    return AddOutput(std::move(name), ParseStorageDevice(device));
  }

  // Only such a spec knows its edges' names.
  const std::string& InputName(int i) const {
    glue::check_index(i, input_names_.size(), "named input");
    return input_names_[i];
  }
  const std::string& OutputName(int i) const {
    glue::check_index(i, output_names_.size(), "named output");
    return output_names_[i];
  }

  // ---- For operators too. ----

  const std::string& SchemaName() const { return schema_name_; }
  const OpSchema& GetSchema() const {
    if (schema_ == nullptr) glue::fail("the schema is declared in another library");
    return *schema_;
  }
  const OpSchema& GetSchemaOrDefault() const { return GetSchema(); }

  // For the functions that declare outputs in a schema. An input's rank, type and layout are never
  // known here. These are templates, so that other plugins do not compile them.
  template <class Rank, class Type, class Layout>
  struct EdgeDesc {
    std::string name;
    StorageDevice device;
    std::optional<Rank> ndim;
    std::optional<Type> dtype;
    std::optional<Layout> layout;
    bool has_metadata() const { return ndim || dtype || layout; }
  };
  using InOutDesc = EdgeDesc<int, DALIDataType, TensorLayout>;
  template <class Desc = InOutDesc>
  const Desc InputDesc(int i) const {
    const bool is_named = static_cast<size_t>(i) < input_names_.size();
    return {is_named ? input_names_[i] : "", InputDevice(i), {}, {}, {}};
  }

  // Arguments that are data nodes count as inputs, after the regular ones.
  int NumInput() const { return NumRegularInput() + num_nodes_; }
  int NumRegularInput() const { return static_cast<int>(input_memory_.size()); }
  int NumArgumentInput() const { return num_nodes_; }
  int NumOutput() const { return num_outputs_; }
  bool IsArgumentInput(int i) const { return i >= NumRegularInput(); }

  StorageDevice InputDevice(int i) const {
    glue::check_index(i, NumInput(), "input");
    const bool on_gpu = !IsArgumentInput(i) && input_memory_[i] == HEADRACE_MEMORY_GPU;
    return on_gpu ? StorageDevice::GPU : StorageDevice::CPU;
  }
  StorageDevice OutputDevice(int i) const {
    const bool on_gpu = output_memory_.empty() ? backend_ != HEADRACE_BACKEND_CPU
                                               : output_memory_.at(i) == HEADRACE_MEMORY_GPU;
    return on_gpu ? StorageDevice::GPU : StorageDevice::CPU;
  }

  // Whether the user gave a constant, a data node, or either.
  bool HasArgument(std::string_view name) const { return has(name, HEADRACE_ARGUMENT_GIVEN); }
  bool HasTensorArgument(std::string_view name) const { return has(name, HEADRACE_ARGUMENT_NODE); }
  bool ArgumentDefined(std::string_view name) const {
    return HasArgument(name) || HasTensorArgument(name);
  }

  // The data node's value for one sample, or else the constant, or else the default.
  template <class T>
  T GetArgument(std::string_view name, const ArgumentWorkspace* ws = nullptr,
                Index sample = 0) const {
    const glue::Argument& argument = glue::get_argument(arguments_, name);
    T value{};
    if (!argument.has(HEADRACE_ARGUMENT_NODE)) {
      if (!argument.get(value)) argument.fail_to_read(glue::kTypeId<T>);
    } else if (ws == nullptr) {
      glue::fail("argument `%s` is a data node, so reading it takes a workspace",
                 argument.name.c_str());
    } else if (!read_node(value, ws->ArgumentInput(name), sample)) {
      glue::fail("argument `%s` must give one %s for each sample, but gives %lld of type %s",
                 argument.name.c_str(), glue::type_name(glue::kTypeId<T>),
                 static_cast<long long>(ws->ArgumentInput(name).shape().tensor_size(sample)),
                 glue::type_name(ws->ArgumentInput(name).type()));
    }
    return value;
  }

  // False, and no change, where GetArgument would throw.
  template <class T>
  bool TryGetArgument(T& value, std::string_view name, const ArgumentWorkspace* ws = nullptr,
                      Index sample = 0) const {
    const glue::Argument* argument = glue::find_argument(arguments_, name);
    if (argument == nullptr) return false;
    if (!argument->has(HEADRACE_ARGUMENT_NODE)) return argument->get(value);
    return ws != nullptr && read_node(value, ws->ArgumentInput(name), sample);
  }

  template <class T>
  std::vector<T> GetRepeatedArgument(std::string_view name) const {
    return GetArgument<std::vector<T>>(name);
  }

  template <class Items>
  bool TryGetRepeatedArgument(Items& items, std::string_view name) const {
    std::vector<typename Items::value_type> values;
    if (!TryGetArgument(values, name)) return false;
    items = Items(values.begin(), values.end());
    return true;
  }

 private:
  friend struct glue::Declaration;
  friend struct glue::Exchange;
  friend class glue::OperatorDesc;

  __attribute__((noinline, cold)) OpSpec(const HeadraceSpec& spec, const OpSchema* schema)
      : schema_(schema),
        schema_name_(spec.schema),
        name_(spec.name),
        backend_(spec.backend),
        num_outputs_(spec.num_outputs),
        arguments_(spec.num_arguments) {
    for (int i = 0; i < spec.num_inputs; i++) input_memory_ += char(spec.input_memory[i]);
    for (int i = 0; i < spec.num_arguments; i++) {
      const HeadraceArgument& from = *spec.arguments[i];
      glue::Argument& argument = arguments_[i];
      argument.name = from.name;
      argument.kind = from.kind;
      argument.flags = from.flags;
      argument.input = static_cast<int>(from.input);
      num_nodes_ += argument.has(HEADRACE_ARGUMENT_NODE);
      for (size_t k = 0; k < from.num_values; k++) {
        if (glue::is_text(from.kind)) {
          argument.append(glue::read(static_cast<const HeadraceText*>(from.values)[k]));
        } else {
          argument.packed.append(static_cast<const char*>(from.values) + 8 * k, 8);
          argument.count++;
        }
      }
    }
  }

  static char memory_of(StorageDevice device) {
    return device == StorageDevice::GPU ? HEADRACE_MEMORY_GPU : HEADRACE_MEMORY_HOST;
  }

  void check_is_new(std::string_view name) const {
    if (!ArgumentDefined(name)) return;
    glue::fail("argument `%.*s` is given twice", static_cast<int>(name.size()), name.data());
  }

  // In place of any that has the name.
  glue::Argument& new_argument(std::string_view name, uint32_t flag) {
    auto* argument = const_cast<glue::Argument*>(glue::find_argument(arguments_, name));
    if (argument == nullptr) argument = &arguments_.emplace_back();
    num_nodes_ -= argument->has(HEADRACE_ARGUMENT_NODE);
    *argument = {};
    argument->name = name;
    argument->flags = flag;
    return *argument;
  }

  bool has(std::string_view name, uint32_t flag) const {
    const glue::Argument* argument = glue::find_argument(arguments_, name);
    return argument != nullptr && argument->has(flag);
  }

  template <class T>
  static bool read_node(T& value, const TensorList<CPUBackend>& node, Index sample) {
    const int i = static_cast<int>(sample);
    if constexpr (glue::kIsVector<T>) {
      using Item = typename T::value_type;
      if (!IsType<Item>(node.type())) return false;
      value.assign(node.tensor<Item>(i), node.tensor<Item>(i) + node.shape().tensor_size(i));
    } else if constexpr (std::is_enum_v<T>) {
      int32_t number = 0;
      if (!read_node(number, node, sample)) return false;
      value = static_cast<T>(number);
    } else {
      if (!IsType<T>(node.type()) || node.shape().tensor_size(i) != 1) return false;
      value = *node.tensor<T>(i);
    }
    return true;
  }

  const OpSchema* schema_ = nullptr;
  std::string schema_name_, name_;
  int backend_ = HEADRACE_BACKEND_CPU, num_outputs_ = 0, num_nodes_ = 0;
  std::string input_memory_;  // a byte for each input
  std::vector<glue::Argument> arguments_;

  // Of a spec that a program makes.
  std::vector<std::string> input_names_, output_names_;
  std::string output_memory_;
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali
