// What a CPU operator that works sample by sample sees of one sample.
#pragma once

#include <memory>

#include "dali/pipeline/workspace/workspace.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

class SampleWorkspace : public ArgumentWorkspace {
 public:
  template <class Backend>
  const Tensor<Backend>& Input(int i, Backend = {}) const {
    input(i).as<Backend>("input", i);
    return tensors_[i];
  }

  // It has its size already if SetupImpl returned true.
  template <class Backend>
  Tensor<Backend>& Output(int i, Backend = {}) const {
    output(i).as<Backend>("output", i);
    return tensors_[num_inputs_ + i];
  }

  TensorShape<> GetInputShape(int i) const { return Input<CPUBackend>(i).shape(); }
  TensorShape<> GetOutputShape(int i) const { return Output<CPUBackend>(i).shape(); }

  // The sample's place in the batch, and a number below the pipeline's num_threads.
  int data_idx() const { return sample_; }
  int thread_idx() const { return thread_; }

 private:
  friend struct glue::Exchange;

  explicit SampleWorkspace(const ArgumentWorkspace& batch) : ArgumentWorkspace(batch) {}

  Tensor<CPUBackend>* tensors_ = nullptr;  // inputs, then outputs
  int sample_ = 0, thread_ = 0;
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali
