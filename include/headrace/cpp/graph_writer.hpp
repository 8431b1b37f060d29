// Adds the operators behind some nodes to a pipeline, through the C API.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "headrace/cpp/node.hpp"

namespace headrace {
inline namespace cpp_1 {
namespace detail {

class GraphWriter {
 public:
  // Operators go in the order in which they were made, which decides their random numbers.
  static void write(daliPipeline_h pipeline, const std::vector<Node>& outputs) {
    GraphWriter writer;
    writer.find_operators(outputs);
    for (auto& [serial_number, each] : writer.operators_) writer.add(pipeline, each);

    std::vector<daliPipelineIODesc_t> descs(outputs.size());
    for (size_t i = 0; i < outputs.size(); i++) {
      const daliIODesc_t edge = writer.edge_of(outputs[i]);
      descs[i].name = edge.name;
      descs[i].device = edge.device_type;
    }
    check(daliPipelineSetOutputs(pipeline, static_cast<int>(descs.size()), descs.data()));
  }

 private:
  struct Added {
    const Operator* source = nullptr;
    std::vector<std::string> outputs;
    daliStorageDevice_t device{};
  };

  void find_operators(std::vector<Node> waiting) {
    while (!waiting.empty()) {
      const Operator* source = waiting.back().source_.get();
      waiting.pop_back();
      if (!operators_.try_emplace(source->serial_number, Added{source, {}, {}}).second) continue;
      for (const Node& input : source->inputs) waiting.push_back(input);
      for (const auto& [name, value] : source->arguments) {
        if (value.is_given() && value.contents_->node) waiting.push_back(*value.contents_->node);
      }
    }
  }

  daliIODesc_t edge_of(const Node& node) const {
    const Added& added = operators_.at(node.source_->serial_number);
    if (static_cast<size_t>(node.index_) >= added.outputs.size()) {
      throw Error(DALI_ERROR_OUT_OF_RANGE,
                  node.source_->display_name + " has " + std::to_string(added.outputs.size()) +
                      " output(s), so there is no output " + std::to_string(node.index_));
    }
    return {added.outputs[node.index_].c_str(),
            node.device_ ? storage(*node.device_) : added.device};
  }

  // `texts` holds the pointers of a list of strings.
  static daliArgDesc_t describe(const std::string& name, const Contents& value,
                                std::vector<const char*>& texts) {
    for (const std::string& text : value.texts) texts.push_back(c_text(text));
    daliArgDesc_t desc{};
    desc.name = c_text(name);
    desc.dtype = value.type;
    desc.size = static_cast<int64_t>(texts.size() + value.reals.size() + value.integers.size());
    desc.arr = value.integers.data();
    if (value.type == DALI_FLOAT_VEC) desc.arr = value.reals.data();
    if (value.type == DALI_STRING_VEC) desc.arr = texts.data();
    return desc;
  }

  void add(daliPipeline_h pipeline, Added& added) const {
    const Operator& source = *added.source;
    std::vector<daliIODesc_t> inputs;
    for (const Node& input : source.inputs) inputs.push_back(edge_of(input));

    std::vector<daliArgDesc_t> constants;
    std::vector<daliArgInputDesc_t> nodes;
    std::vector<std::vector<const char*>> texts(source.arguments.size());
    for (const auto& [name, value] : source.arguments) {
      if (!value.is_given()) continue;
      if (const std::optional<Node>& node = value.contents_->node) {
        nodes.push_back({c_text(name), edge_of(*node).name});
      } else {
        constants.push_back(describe(name, *value.contents_, texts[constants.size()]));
      }
    }

    const daliOperatorDesc_t desc{
        .schema_name = c_text(source.schema),
        .instance_name = c_text(source.options.name),
        .backend = daliBackend_t(source.options.device.value_or(Device::cpu)),
        .num_inputs = static_cast<int>(inputs.size()),
        .num_outputs = 0,
        .num_args = static_cast<int>(constants.size()),
        .num_arg_inputs = static_cast<int>(nodes.size()),
        .inputs = inputs.data(),
        .outputs = nullptr,
        .args = constants.data(),
        .arg_inputs = nodes.data()};
    headraceOperatorOptions_t options{};
    options.struct_size = sizeof options;
    options.infer_backend = !source.options.device;
    options.display_name = source.display_name.c_str();
    options.file = source.origin.file;
    options.line = source.origin.line;
    options.function = source.origin.function;

    const daliIODesc_t* outputs = nullptr;
    int count = 0;
    check(headracePipelineAddOperator(pipeline, &desc, &options, &outputs, &count));
    for (int i = 0; i < count; i++) {
      added.outputs.emplace_back(outputs[i].name);
      added.device = outputs[i].device_type;
    }
  }

  std::map<uint64_t, Added> operators_;  // by serial number
};

}  // namespace detail
}  // namespace cpp_1
}  // namespace headrace
