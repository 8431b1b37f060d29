// Between the C API and DALI's C++ classes, in a program that runs pipelines.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "dali/dali_cpp_wrappers.h"
#include "dali/glue/spec.h"
#include "dali/pipeline/data/tensor_list.h"
#include "headrace/headrace.h"

namespace dali {
inline namespace HEADRACE_HEADERS {
namespace glue {

inline daliResult_t check_result(daliResult_t result) {
  if (result == DALI_ERROR_INVALID_KEY) throw invalid_key(daliGetLastErrorMessage());
  if (result < 0) throw DALIException(daliGetLastErrorMessage());
  return result;
}

inline daliStorageDevice_t storage_of(StorageDevice device) {
  return device == StorageDevice::GPU ? DALI_STORAGE_GPU : DALI_STORAGE_CPU;
}

inline TensorListShape<> shape_of(daliTensorList_h list) {
  int count = 0, rank = 0;
  const int64_t* extents = nullptr;
  check_result(daliTensorListGetShape(list, &count, &rank, &extents));
  TensorListShape<> shape(count, rank);
  std::copy_n(extents, shape.shapes.size(), shape.shapes.begin());
  return shape;
}

// Makes an empty `batch` share the list's memory, and keep that alive.
template <class Backend>
void share_list(TensorList<Backend>& batch, daliTensorList_h list) {
  daliBufferPlacement_t place{};
  daliDataType_t dtype{};
  check_result(daliTensorListGetBufferPlacement(list, &place));
  check_result(daliTensorListGetDType(list, &dtype));
  check_result(daliTensorListIncRef(list, nullptr));
  const auto owner = std::make_shared<c_api::TensorListHandle>(list);

  const TensorListShape<> shape = shape_of(list);
  batch.set_type(dtype);
  batch.set_pinned(place.pinned);
  batch.set_device_id(place.device_id);
  batch.set_sample_dim(shape.sample_dim());
  batch.SetSize(shape.num_samples());
  for (int i = 0; i < shape.num_samples(); i++) {
    daliTensorDesc_t sample{};
    const char* source = nullptr;
    check_result(daliTensorListGetTensorDesc(list, &sample, i));
    check_result(daliTensorListGetSourceInfo(list, &source, i));
    batch.SetSample(i, std::shared_ptr<void>(owner, sample.data),
                    shape.tensor_size(i) * batch.type_info().size(), place.pinned, shape[i], dtype,
                    place.device_id, {}, sample.layout == nullptr ? "" : sample.layout);
    if (source != nullptr) batch.SetSourceInfo(i, source);
  }
}

// The other way round.
template <class Backend>
c_api::TensorListHandle list_sharing(const TensorList<Backend>& batch) {
  using Owner = std::shared_ptr<TensorList<Backend>>;
  daliTensorList_h made = nullptr;
  check_result(daliTensorListCreate(
      &made, {storage_of(backend_to_storage_device<Backend>::value), batch.device_id(), false}));
  c_api::TensorListHandle list(made);

  const Owner kept = std::make_shared<TensorList<Backend>>();
  kept->ShareData(batch);
  const int count = batch.num_samples(), rank = batch.sample_dim();
  std::vector<std::unique_ptr<Owner>> owners;
  std::vector<daliTensorDesc_t> samples;
  std::vector<daliDeleter_t> deleters;
  for (int i = 0; i < count; i++) {
    samples.push_back({rank, batch.tensor_shape_span(i).data(), batch.type(), nullptr,
                       kept->raw_mutable_tensor(i)});
    owners.push_back(std::make_unique<Owner>(kept));
    deleters.push_back(
        {owners.back().get(), [](void* owner) { delete static_cast<Owner*>(owner); }, nullptr});
  }
  check_result(daliTensorListAttachSamples(
      list, count, rank, batch.type(), batch.GetLayout().c_str(), samples.data(), deleters.data()));
  for (auto& owner : owners) static_cast<void>(owner.release());  // the deleters have them now
  for (int i = 0; i < count; i++) {
    check_result(daliTensorListSetSourceInfo(list, i, batch.GetMeta(i).GetSourceInfo().c_str()));
  }
  return list;
}

// A spec as the C API takes it. It points into the spec.
class OperatorDesc {
 public:
  OperatorDesc(const OpSpec& spec, const char* name) : values_(spec.arguments_.size()) {
    for (int i = 0; i < spec.NumRegularInput(); i++) {
      inputs_.push_back({spec.InputName(i).c_str(), storage_of(spec.InputDevice(i))});
    }
    for (int i = 0; i < spec.NumOutput(); i++) {
      outputs_.push_back({spec.OutputName(i).c_str(), storage_of(spec.OutputDevice(i))});
    }
    for (const Argument& argument : spec.arguments_) {
      if (argument.has(HEADRACE_ARGUMENT_NODE)) {
        nodes_.push_back({argument.name.c_str(), argument.packed.c_str()});
      } else {
        constants_.push_back(describe(argument, values_[constants_.size()]));
      }
    }
    // The argument "device" says where it runs.
    desc = {spec.SchemaName().c_str(),
            name,
            DALI_BACKEND_CPU,
            size(inputs_),
            size(outputs_),
            size(constants_),
            size(nodes_),
            inputs_.data(),
            outputs_.data(),
            constants_.data(),
            nodes_.data()};
  }
  DISABLE_COPY_MOVE_ASSIGN(OperatorDesc);

  daliOperatorDesc_t desc{};

 private:
  struct Values {
    std::vector<int64_t> integers;
    std::vector<float> reals;
    std::vector<std::string> texts;
    std::vector<const char*> pointers;
  };

  template <class Items>
  static int size(const Items& items) {
    return static_cast<int>(items.size());
  }

  // The library takes a list of one for a scalar.
  static daliArgDesc_t describe(const Argument& argument, Values& values) {
    daliArgDesc_t described{};
    described.name = argument.name.c_str();
    described.size = static_cast<int64_t>(argument.count);
    if (is_text(argument.kind)) {
      argument.get(values.texts);
      for (const std::string& text : values.texts) values.pointers.push_back(text.c_str());
      described.dtype = DALI_STRING_VEC;
      described.arr = values.pointers.data();
    } else if (argument.kind == HEADRACE_KIND_FLOAT) {
      argument.get(values.reals);
      described.dtype = DALI_FLOAT_VEC;
      described.arr = values.reals.data();
    } else {
      argument.get(values.integers);
      described.dtype = DALI_INT64_VEC;
      described.arr = values.integers.data();
    }
    return described;
  }

  std::vector<daliIODesc_t> inputs_, outputs_;
  std::vector<daliArgDesc_t> constants_;
  std::vector<daliArgInputDesc_t> nodes_;
  std::vector<Values> values_;
};

}  // namespace glue
}  // namespace HEADRACE_HEADERS
}  // namespace dali
