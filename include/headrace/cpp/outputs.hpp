// What one iteration of a pipeline gave.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "headrace/cpp/tensors.hpp"

namespace headrace {
inline namespace cpp_1 {

// An operator's note on a batch.
struct Trace {
  std::string operator_name, key, value;
};

// A batch for each of the pipeline's outputs. Keep as many as you like, for as long as you like.
class Outputs {
 public:
  // Takes the handle over.
  Outputs(daliPipelineOutputs_h handle, int count) {
    const dali::c_api::PipelineOutputsHandle owner(handle);
    for (int i = 0; i < count; i++) {
      batches_.emplace_back(
          dali::c_api::TensorListHandle(detail::get(daliPipelineOutputsGet, handle, i)));
    }
    int num_traces = 0;
    const daliOperatorTrace_t* all = detail::get(daliPipelineOutputsGetTraces, handle, &num_traces);
    for (int i = 0; i < num_traces; i++) {
      traces_.push_back({all[i].operator_name, all[i].trace, all[i].value});
    }
  }

  int size() const { return static_cast<int>(batches_.size()); }
  auto begin() const { return batches_.begin(); }
  auto end() const { return batches_.end(); }

  Batch operator[](int index) const {
    if (index >= 0 && index < size()) return batches_[index];
    throw Error(DALI_ERROR_OUT_OF_RANGE, "output " + std::to_string(index) +
                                             " was asked for, but the number of outputs is " +
                                             std::to_string(size()));
  }

  // For `auto [images, labels] = outputs.first<2>()`.
  template <size_t kCount>
  std::array<Batch, kCount> first() const {
    return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      return std::array<Batch, kCount>{(*this)[kIndex]...};
    }
    (std::make_index_sequence<kCount>());
  }

  const std::vector<Trace>& traces() const& { return traces_; }
  std::vector<Trace> traces() && { return std::move(traces_); }

  std::optional<std::string> trace(std::string_view operator_name, std::string_view key) const {
    for (const Trace& each : traces_) {
      if (each.operator_name == operator_name && each.key == key) return each.value;
    }
    return std::nullopt;
  }

 private:
  std::vector<Batch> batches_;
  std::vector<Trace> traces_;
};

}  // namespace cpp_1
}  // namespace headrace
