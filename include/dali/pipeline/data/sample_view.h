// One sample of a batch, with its type known only at run time. It owns nothing.
#pragma once

#include <type_traits>

#include "dali/core/tensor_shape.h"
#include "dali/pipeline/data/types.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

template <class Backend>
class ConstSampleView {
 public:
  ConstSampleView() = default;
  ConstSampleView(const void* data, const TensorShape<>& shape, DALIDataType type)
      : data_(data), shape_(shape), type_(type) {}

  template <class T>
  ConstSampleView(const T* data, const TensorShape<>& shape)
      : ConstSampleView(data, shape, TypeTable::GetTypeId<T>()) {}

  const TensorShape<>& shape() const { return shape_; }
  DALIDataType type() const { return type_; }
  const void* raw_data() const { return data_; }

  template <class T>
  const T* data() const {
    glue::check_type<T>(type_);
    return static_cast<const T*>(data_);
  }

 private:
  const void* data_ = nullptr;
  TensorShape<> shape_{0};
  DALIDataType type_ = DALI_NO_TYPE;
};

template <class Backend>
class SampleView : public ConstSampleView<Backend> {
 public:
  SampleView() = default;
  SampleView(void* data, const TensorShape<>& shape, DALIDataType type)
      : ConstSampleView<Backend>(data, shape, type) {}

  template <class T>
  SampleView(T* data, const TensorShape<>& shape)
      : SampleView(data, shape, TypeTable::GetTypeId<T>()) {}

  void* raw_mutable_data() const { return const_cast<void*>(this->raw_data()); }

  template <class T>
  T* mutable_data() const {
    return const_cast<T*>(this->template data<T>());
  }
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali
