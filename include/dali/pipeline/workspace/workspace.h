// What an operator sees of one iteration. Nothing in it may be used after RunImpl has returned.
// A program that runs a Pipeline makes a workspace of its own, to receive the outputs.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "dali/pipeline/data/tensor_list.h"
#include "dali/pipeline/util/thread_pool.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

struct OutputDesc {
  TensorListShape<> shape;
  DALIDataType type = DALI_NO_TYPE;
};

using operator_trace_map_t = std::map<std::string, std::string, std::less<>>;

namespace glue {

struct PoppedOutputs;

// One input or output. Only the list for its device is used.
struct Slot {
  TensorList<CPUBackend> host;
  TensorList<GPUBackend> gpu;
  bool on_gpu = false;
  const char* argument = nullptr;  // its name, if the input is an argument

  AnyList& any() { return on_gpu ? static_cast<AnyList&>(gpu) : host; }

  template <class Backend>
  TensorList<Backend>& as(const char* what, int index) {
    static_assert(!std::is_same_v<Backend, MixedBackend>, "data is on the CPU or on the GPU");
    if (on_gpu != kOnGpu<Backend>) {
      fail("%s %d is on the %s", what, index, on_gpu ? "GPU, not the CPU" : "CPU, not the GPU");
    }
    if constexpr (kOnGpu<Backend>) {
      return gpu;
    } else {
      return host;
    }
  }
};

}  // namespace glue

// The arguments that are data nodes, and all else that a batch's and a sample's workspace share.
class ArgumentWorkspace {
 public:
  int NumInput() const { return num_inputs_; }
  int NumOutput() const { return num_outputs_; }
  int NumArgumentInput() const { return num_arguments_; }

  const TensorList<CPUBackend>& ArgumentInput(int i) const { return argument(i).host; }
  std::string ArgumentInputName(int i) const { return argument(i).argument; }

  const TensorList<CPUBackend>& ArgumentInput(std::string_view name) const {
    for (int i = 0; i < num_arguments_; i++) {
      if (name == argument(i).argument) return argument(i).host;
    }
    glue::fail("argument `%.*s` is not a data node", static_cast<int>(name.size()), name.data());
  }

  template <class Backend>
  bool InputIsType(int i) const {
    return input(i).on_gpu == glue::kOnGpu<Backend>;
  }
  template <class Backend>
  bool OutputIsType(int i) const {
    return output(i).on_gpu == glue::kOnGpu<Backend>;
  }

  // Every input and output has this many samples. It may change from one iteration to the next.
  int GetRequestedBatchSize(int /*output*/) const {
    return run_ != nullptr ? run_->batch_size : output(0).any().num_samples();
  }
  int GetInputBatchSize(int i) const { return input(i).any().num_samples(); }
  DALIDataType GetInputDataType(int i) const { return input(i).any().type(); }
  TensorLayout GetInputLayout(int i) const { return input(i).any().GetLayout(); }
  int GetInputDim(int i) const { return input(i).any().sample_dim(); }

  // All GPU work goes on this stream, and need not have ended on return.
  cudaStream_t stream() const {
    if (!has_stream()) glue::fail("an operator that runs on the CPU has no stream");
    return static_cast<cudaStream_t>(run_->stream);
  }
  bool has_stream() const { return run_ != nullptr && run_->stream != nullptr; }
  AccessOrder output_order() const {
    return has_stream() ? AccessOrder(stream(), device_id_) : AccessOrder::host();
  }

  std::string GetOperatorInstanceName() const { return name_; }

  // Attaches text to this iteration's outputs.
  void SetOperatorTrace(std::string_view key, std::string_view value) {
    glue::check(glue::host_table->set_trace(run_, glue::lend(key), glue::lend(value)));
  }

 protected:
  friend struct glue::Exchange;

  glue::Slot& input(int i) const { return slot(0, i, num_inputs_, "input"); }
  glue::Slot& argument(int i) const { return slot(num_inputs_, i, num_arguments_, "argument"); }
  glue::Slot& output(int i) const {
    return slot(num_inputs_ + num_arguments_, i, num_outputs_, "output");
  }

  glue::Slot& slot(int first, int i, int count, const char* what) const {
    glue::check_index(i, count, what);
    return slots_[first + i];
  }

  HeadraceRun* run_ = nullptr;
  glue::Slot* slots_ = nullptr;  // inputs, arguments, outputs
  int num_inputs_ = 0, num_arguments_ = 0, num_outputs_ = 0;
  int device_id_ = CPU_ONLY_DEVICE_ID;
  const char* name_ = "";
};

class Workspace : public ArgumentWorkspace {
 public:
  // These three are for a program's own workspace, and need dali/pipeline/pipeline.h. With a stream
  // as the order, outputs may be dropped while that still works on them.
  Workspace() : Workspace(1, CPU_ONLY_DEVICE_ID) {}
  void set_output_order(AccessOrder order) { wanted_order_ = order; }
  inline const operator_trace_map_t& GetOperatorTraces(std::string_view operator_name) const;

  template <class Backend>
  const TensorList<Backend>& Input(int i, Backend = {}) const {
    return input(i).as<Backend>("input", i);
  }

  template <class Backend>
  TensorList<Backend>& Output(int i, Backend = {}) const {
    return output(i).as<Backend>("output", i);
  }

  // For changing a layout or a shape. The data may have other readers.
  template <class Backend>
  TensorList<Backend>& UnsafeMutableInput(int i, Backend = {}) const {
    return input(i).as<Backend>("input", i);
  }

  TensorListShape<> GetInputShape(int i) const { return input(i).any().shape(); }
  TensorListShape<> GetOutputShape(int i) const { return output(i).any().shape(); }
  DALIDataType GetOutputDataType(int i) const { return output(i).any().type(); }
  TensorLayout GetOutputLayout(int i) const { return output(i).any().GetLayout(); }
  int GetOutputBatchSize(int i) const { return output(i).any().num_samples(); }
  int GetOutputDim(int i) const { return output(i).any().sample_dim(); }

  // Operators of every backend have one.
  bool HasThreadPool() const { return true; }
  ThreadPool& GetThreadPool() const { return pool_; }

 private:
  friend struct glue::Exchange;
  friend class Pipeline;

  Workspace(int num_threads, int device_id) : pool_(num_threads, device_id) {}

  mutable ThreadPool pool_;
  std::shared_ptr<const glue::PoppedOutputs> popped_;
  AccessOrder wanted_order_;
};

// Spellings of earlier releases of DALI.
using HostWorkspace = Workspace;
using DeviceWorkspace = Workspace;
using MixedWorkspace = Workspace;
template <class Backend>
using workspace_t = Workspace;

class SampleWorkspace;

template <class Backend>
using legacy_workspace_t =
    std::conditional_t<std::is_same_v<Backend, CPUBackend>, SampleWorkspace, Workspace>;

}  // namespace HEADRACE_HEADERS
}  // namespace dali
