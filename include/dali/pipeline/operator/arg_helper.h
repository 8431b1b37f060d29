// ArgValue shows an argument as a view for each sample, whether it is a constant or a data node.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "dali/pipeline/operator/common.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

enum ArgValueFlags : unsigned { ArgValue_Default, ArgValue_EnforceUniform, ArgValue_AllowEmpty };

constexpr ArgValueFlags operator|(ArgValueFlags left, ArgValueFlags right) {
  return static_cast<ArgValueFlags>(unsigned{left} | unsigned{right});
}

template <class T, int ndim = 0>
class ArgValue {
 public:
  using TLV = TensorListView<StorageCPU, const T, ndim>;
  using TV = TensorView<StorageCPU, const T, ndim>;

  ArgValue(std::string name, const OpSpec& spec)
      : name_(std::move(name)),
        is_constant_(spec.HasArgument(name_)),
        is_node_(spec.HasTensorArgument(name_)) {
    std::vector<T> ignored;
    has_value_ = is_node_ || spec.TryGetArgument(ignored, name_);
  }

  bool HasValue() const { return has_value_; }
  bool HasExplicitValue() const { return is_constant_ || is_node_; }
  bool HasExplicitConstant() const { return is_constant_; }
  bool HasArgumentInput() const { return is_node_; }
  explicit operator bool() const { return has_value_; }

  // Call one of these in each iteration, before reading. A single constant fills the whole shape.
  void Acquire(const OpSpec& spec, const ArgumentWorkspace& ws, int samples,
               const TensorListShape<ndim>& shapes, ArgValueFlags flags = ArgValue_Default) {
    if (is_node_) {
      view_ = view<const T, ndim>(ws.ArgumentInput(name_));
    } else {
      int64_t largest = 0;
      for (int i = 0; i < samples; i++) largest = std::max(largest, shapes.tensor_size(i));
      const bool is_empty = spec.GetRepeatedArgument<T>(name_).empty();
      const auto values = glue::read_values<T>(spec, name_, nullptr, 0, is_empty ? 0 : largest);
      constant_ = std::shared_ptr<T[]>(new T[values.size()]);
      std::copy(values.begin(), values.end(), constant_.get());
      view_ = {std::vector<const T*>(samples, constant_.get()),
               is_empty ? TensorListShape<ndim>(samples, shapes.sample_dim()) : shapes};
      DALI_ENFORCE(!is_empty || view_.num_elements() == 0, "argument `", name_, "` is empty");
    }
    for (int i = 0; i < samples; i++) {
      if (IsEmpty(i) && (flags & ArgValue_AllowEmpty) != 0) continue;
      DALI_ENFORCE(view_.shape[i] == shapes[i], "argument `", name_, "` must have shape ",
                   shapes[i], ", got ", view_.shape[i]);
    }
    DALI_ENFORCE((flags & ArgValue_EnforceUniform) == 0 || is_uniform(view_.shape), "argument `",
                 name_, "` must have one shape for all samples");
  }

  void Acquire(const OpSpec& spec, const ArgumentWorkspace& ws, int samples,
               const TensorShape<ndim>& shape, ArgValueFlags flags = ArgValue_Default) {
    Acquire(spec, ws, samples, uniform_list_shape(samples, shape), flags);
  }

  // Takes any shape. A constant is a scalar or a list.
  void Acquire(const OpSpec& spec, const ArgumentWorkspace& ws, int samples,
               ArgValueFlags flags = ArgValue_Default) {
    if (is_node_) {
      return Acquire(spec, ws, samples, TensorListShape<ndim>(ws.ArgumentInput(name_).shape()),
                     flags);
    }
    TensorShape<> shape;
    if (ndim != 0) shape = spec.GetRepeatedArgument<T>(name_).size();
    Acquire(spec, ws, samples, TensorShape<ndim>(shape), flags);
  }

  const std::string& name() const { return name_; }
  const TLV& get() const { return view_; }
  TV operator[](int sample) const { return view_[sample]; }
  bool IsEmpty(int sample) const { return view_.shape.tensor_size(sample) == 0; }
  int size() const { return view_.size(); }

 private:
  std::string name_;
  bool is_constant_, is_node_, has_value_ = false;
  std::shared_ptr<T[]> constant_;
  TLV view_;
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali
