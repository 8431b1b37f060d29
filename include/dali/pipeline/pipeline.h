// DALI's C++ Pipeline, on top of the C API. Link with -ldali. New programs should use
// headrace/headrace.hpp.
#pragma once

#include <algorithm>
#include <climits>
#include <deque>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "dali/glue/client.h"
#include "dali/pipeline/operator/builtin/input_operator.h"
#include "dali/pipeline/pipeline_params.h"

namespace dali::c_api {
class PipelineOutputs;
}

namespace dali {
inline namespace HEADRACE_HEADERS {

struct glue::PoppedOutputs {
  std::unique_ptr<Slot[]> slots;
  std::map<std::string, operator_trace_map_t, std::less<>> traces;  // by operator
};

// Any bytes of the caller's that should travel in a checkpoint.
struct ExternalContextCheckpoint {
  std::string pipeline_data, iterator_data;
};

// A method that fails throws DALIException, or invalid_key for a name that nothing has.
class Pipeline {
 public:
  explicit Pipeline(const PipelineParams& params) {
    const daliPipelineParams_t own = convert(params);
    daliPipeline_h made = nullptr;
    glue::check_result(daliPipelineCreate(&made, &own));
    handle_.reset(made);
  }

  Pipeline(const std::string& serialized, const PipelineParams& overrides) {
    const daliPipelineParams_t own = convert(overrides);
    daliPipeline_h made = nullptr;
    glue::check_result(daliPipelineDeserialize(&made, serialized.data(), serialized.size(), &own));
    handle_.reset(made);
    read_outputs();
  }

  // The choice of executor, `bytes_per_sample` and `set_affinity` are hints.
  Pipeline(int max_batch_size, int num_threads, int device_id, int64_t seed = -1,
           bool /*pipelined*/ = true, int prefetch_depth = 2, bool /*asynchronous*/ = true,
           bool /*dynamic*/ = false, size_t /*bytes_per_sample*/ = 0, bool /*set_affinity*/ = false)
      : Pipeline(gather(max_batch_size, num_threads, device_id, seed, prefetch_depth)) {}

  explicit Pipeline(const std::string& serialized, int max_batch_size = -1, int num_threads = -1,
                    int device_id = -1, bool /*pipelined*/ = true, int prefetch_depth = 2,
                    bool /*asynchronous*/ = true, bool /*dynamic*/ = false,
                    size_t /*bytes_per_sample*/ = 0, bool /*set_affinity*/ = false,
                    int64_t seed = -1)
      : Pipeline(serialized, gather(max_batch_size, num_threads, device_id, seed, prefetch_depth)) {
  }

  virtual ~Pipeline() = default;
  DISABLE_COPY_MOVE_ASSIGN(Pipeline);

  static bool IsDeserializable(const std::string& bytes) {
    return headraceIsSavedPipeline(bytes.data(), bytes.size());
  }

  // ---- Defining it ----

  // These return the logical id. Operators that share one draw the same random numbers.
  int AddOperator(const OpSpec& spec, std::string_view name, int logical_id) {
    if (logical_id < 0 || logical_id == INT_MAX)
      glue::fail("%d cannot be a logical id", logical_id);
    const std::string own_name(name), group = std::to_string(logical_id);
    const glue::OperatorDesc described(spec, own_name.c_str());
    headraceOperatorOptions_t options{};
    options.struct_size = sizeof options;
    options.seed_group = group.c_str();
    glue::check_result(
        headracePipelineAddOperator(handle_, &described.desc, &options, nullptr, nullptr));
    next_logical_id_ = std::max(next_logical_id_, logical_id + 1);
    return logical_id;
  }
  int AddOperator(const OpSpec& spec, std::string_view name = {}) {
    return AddOperator(spec, name, next_logical_id_);
  }
  int AddOperator(const OpSpec& spec, int logical_id) { return AddOperator(spec, {}, logical_id); }

  int AddExternalInput(const std::string& name, const std::string& device = "cpu",
                       DALIDataType dtype = DALI_NO_TYPE, int ndim = -1,
                       const TensorLayout& layout = {}) {
    const PipelineOutputDesc input(name, device, dtype, ndim, layout);
    const daliPipelineIODesc_t desc = convert(input);
    glue::check_result(daliPipelineAddExternalInput(handle_, &desc));
    return next_logical_id_++;
  }

  void SetOutputDescs(const std::vector<PipelineOutputDesc>& outputs) {
    std::vector<daliPipelineIODesc_t> descs;
    for (const PipelineOutputDesc& output : outputs) descs.push_back(convert(output));
    glue::check_result(
        daliPipelineSetOutputs(handle_, static_cast<int>(descs.size()), descs.data()));
    read_outputs();
  }

  // Each output as its name, and "cpu" or "gpu".
  using NamesAndDevices = std::vector<std::pair<std::string, std::string>>;
  void SetOutputDescs(const NamesAndDevices& outputs) {
    SetOutputDescs(std::vector<PipelineOutputDesc>(outputs.begin(), outputs.end()));
  }

  void EnableCheckpointing(bool enable = true) {
    daliPipelineParams_t params{};
    DALI_SET_PARAM(params, enable_checkpointing, enable);
    glue::check_result(headracePipelineSetParams(handle_, &params));
  }

  void Build() {
    glue::check_result(daliPipelineBuild(handle_));
    read_outputs();
    int count = 0;
    glue::check_result(daliPipelineGetInputCount(handle_, &count));
    for (int i = 0; i < count; i++) {
      daliPipelineIODesc_t desc{};
      glue::check_result(daliPipelineGetInputDescByIdx(handle_, &desc, i));
      inputs_.push_back(convert(desc));
    }
  }
  void Build(const std::vector<PipelineOutputDesc>& outputs) { SetOutputDescs(outputs), Build(); }
  void Build(const NamesAndDevices& outputs) { SetOutputDescs(outputs), Build(); }

  // For a list in braces, which would fit both of the above.
  using NamesInBraces = std::initializer_list<std::pair<std::string, std::string>>;
  void SetOutputDescs(NamesInBraces outputs) { SetOutputDescs(NamesAndDevices(outputs)); }
  void Build(NamesInBraces outputs) { Build(NamesAndDevices(outputs)); }

  std::string SerializeToProtobuf() const {
    const char* bytes = nullptr;
    size_t size = 0;
    glue::check_result(headracePipelineSerialize(handle_, &bytes, &size));
    return {bytes, size};
  }

  // ---- Running it ----

  // A copy has ended on return, so `sync` and `use_copy_kernel` are hints.
  template <class Backend>
  void SetExternalInput(const std::string& name, const TensorList<Backend>& batch,
                        AccessOrder order = {}, bool /*sync*/ = false,
                        bool /*use_copy_kernel*/ = false,
                        InputOperatorCopyMode mode = InputOperatorCopyMode::DEFAULT,
                        const std::optional<std::string>& data_id = std::nullopt) {
    daliFeedInputFlags_t flags{};
    if (mode == InputOperatorCopyMode::FORCE_COPY) flags = DALI_FEED_INPUT_FORCE_COPY;
    if (mode == InputOperatorCopyMode::FORCE_NO_COPY) flags = DALI_FEED_INPUT_NO_COPY;
    order.wait(batch.order());
    if (!order) order = batch.order();
    const cudaStream_t stream = order.stream();
    glue::check_result(daliPipelineFeedInput(handle_, name.c_str(), glue::list_sharing(batch),
                                             data_id ? data_id->c_str() : nullptr, flags,
                                             order.is_device() ? &stream : nullptr));
  }

  void Run() { glue::check_result(daliPipelineRun(handle_)); }
  void Prefetch() { glue::check_result(daliPipelinePrefetch(handle_)); }

  int InputFeedCount(std::string_view name) {
    int count = 0;
    glue::check_result(daliPipelineGetFeedCount(handle_, &count, std::string(name).c_str()));
    return count;
  }

  // The outputs last while the workspace has them. Clients also keep pointers without it, so the
  // pipeline holds them too until they are released, but never more than its prefetch depth.
  void Outputs(Workspace* ws) { ReleaseOutputs(), ShareOutputs(ws); }
  void ReleaseOutputs() {
    if (!shared_.empty()) shared_.pop_front();
  }
  void ShareOutputs(Workspace* ws) {
    if (ws == nullptr) glue::fail("the outputs need a workspace");
    const c_api::PipelineOutputsHandle outputs(pop(ws->wanted_order_));
    const auto held = std::make_shared<glue::PoppedOutputs>();
    held->slots = std::make_unique<glue::Slot[]>(outputs_.size());
    for (int i = 0; i < num_outputs(); i++) {
      daliTensorList_h made = nullptr;
      glue::check_result(daliPipelineOutputsGet(outputs, &made, i));
      const c_api::TensorListHandle list(made);
      glue::Slot& slot = held->slots[i];
      slot.on_gpu = output_device(i) == StorageDevice::GPU;
      slot.on_gpu ? glue::share_list(slot.gpu, list) : glue::share_list(slot.host, list);
    }

    const daliOperatorTrace_t* traces = nullptr;
    int count = 0;
    glue::check_result(daliPipelineOutputsGetTraces(outputs, &traces, &count));
    for (int i = 0; i < count; i++) {
      held->traces[traces[i].operator_name][traces[i].trace] = traces[i].value;
    }
    ws->popped_ = held;
    ws->slots_ = held->slots.get();
    ws->num_outputs_ = num_outputs();
    shared_.push_back(held);
    if (static_cast<int>(shared_.size()) > GetQueueSizes().cpu_size) ReleaseOutputs();
  }

  std::string GetSerializedCheckpoint(const ExternalContextCheckpoint& extra = {}) const {
    const daliCheckpointExternalData_t data{
        {extra.pipeline_data.data(), extra.pipeline_data.size()},
        {extra.iterator_data.data(), extra.iterator_data.size()}};
    daliCheckpoint_h made = nullptr;
    glue::check_result(daliPipelineGetCheckpoint(handle_, &made, &data));
    const c_api::CheckpointHandle checkpoint(made);
    const char* bytes = nullptr;
    size_t size = 0;
    glue::check_result(daliPipelineSerializeCheckpoint(handle_, checkpoint, &bytes, &size));
    return {bytes, size};
  }

  ExternalContextCheckpoint RestoreFromSerializedCheckpoint(std::string_view bytes) {
    daliCheckpoint_h made = nullptr;
    glue::check_result(
        daliPipelineDeserializeCheckpoint(handle_, &made, bytes.data(), bytes.size()));
    const c_api::CheckpointHandle checkpoint(made);
    glue::check_result(daliPipelineRestoreCheckpoint(handle_, checkpoint));
    daliCheckpointExternalData_t data{};
    glue::check_result(daliCheckpointGetExternalData(checkpoint, &data));
    return {{data.pipeline_data.data, data.pipeline_data.size},
            {data.iterator_data.data, data.iterator_data.size}};
  }

  // ---- Describing it. Inputs and readers are known after the build. ----

  int max_batch_size() const { return params().max_batch_size; }
  int batch_size() const { return max_batch_size(); }
  int num_threads() const { return params().num_threads; }
  int device_id() const { return DALI_GET_PARAM(params(), device_id, CPU_ONLY_DEVICE_ID); }
  QueueSizes GetQueueSizes() const { return QueueSizes(params().prefetch_queue_depths.cpu); }

  int num_outputs() const { return static_cast<int>(outputs_.size()); }
  const std::vector<PipelineOutputDesc>& output_descs() const { return outputs_; }
  const std::string& output_name(int i) const { return at(outputs_, i, "output").name; }
  StorageDevice output_device(int i) const { return at(outputs_, i, "output").device; }
  DALIDataType output_dtype(int i) const { return at(outputs_, i, "output").dtype; }
  int output_ndim(int i) const { return at(outputs_, i, "output").ndim; }

  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  const std::string& input_name(int i) const { return at(inputs_, i, "input").name; }
  const TensorLayout& GetInputLayout(std::string_view name) const { return input(name).layout; }
  int GetInputNdim(std::string_view name) const { return input(name).ndim; }
  DALIDataType GetInputDtype(std::string_view name) const { return input(name).dtype; }

  // The result is false if no reader has that name.
  ReaderMeta GetReaderMeta(std::string_view name) const {
    headraceReaderDesc_t desc{};
    const auto result = headracePipelineGetReaderDesc(handle_, &desc, std::string(name).c_str());
    if (result == DALI_ERROR_INVALID_KEY) return {};
    glue::check_result(result);
    return {desc.epoch_size, desc.epoch_size_padded, desc.num_shards,
            desc.shard_id,   desc.pad_last_batch,    desc.stick_to_shard};
  }

  std::map<std::string_view, ReaderMeta, std::less<>> GetReaderMeta() const {
    std::map<std::string_view, ReaderMeta, std::less<>> readers;
    int count = 0;
    glue::check_result(headracePipelineGetReaderCount(handle_, &count));
    for (int i = 0; i < count; i++) {
      headraceReaderDesc_t desc{};
      glue::check_result(headracePipelineGetReaderDescByIdx(handle_, &desc, i));
      readers[desc.name] = GetReaderMeta(desc.name);
    }
    return readers;
  }

 private:
  friend class c_api::PipelineOutputs;

  static PipelineParams gather(int max_batch_size, int num_threads, int device_id, int64_t seed,
                               int prefetch_depth) {
    PipelineParams params = MakePipelineParams(max_batch_size, num_threads, device_id);
    if (seed >= 0) params.seed = seed;
    params.prefetch_queue_depths = QueueSizes(prefetch_depth);
    return params;
  }

  static daliPipelineParams_t convert(const PipelineParams& from) {
    daliPipelineParams_t to{};
    if (from.max_batch_size) DALI_SET_PARAM(to, max_batch_size, *from.max_batch_size);
    if (from.num_threads) DALI_SET_PARAM(to, num_threads, *from.num_threads);
    if (from.device_id) DALI_SET_PARAM(to, device_id, *from.device_id);
    if (from.seed) DALI_SET_PARAM(to, seed, *from.seed);
    if (from.executor_type) DALI_SET_PARAM(to, exec_type, daliExecType_t(*from.executor_type));
    if (from.executor_flags) DALI_SET_PARAM(to, exec_flags, daliExecFlags_t(*from.executor_flags));
    if (const auto& depths = from.prefetch_queue_depths) {
      DALI_SET_PARAM(to, prefetch_queue_depths,
                     daliPrefetchQueueSizes_t{depths->cpu_size, depths->gpu_size});
    }
    if (from.enable_checkpointing) {
      DALI_SET_PARAM(to, enable_checkpointing, *from.enable_checkpointing);
    }
    return to;
  }

  static daliPipelineIODesc_t convert(const PipelineOutputDesc& from) {
    daliPipelineIODesc_t to{};
    to.name = from.name.c_str();
    to.device = glue::storage_of(from.device);
    DALI_SET_PARAM(to, dtype, from.dtype);
    DALI_SET_PARAM(to, ndim, from.ndim);
    to.layout = from.layout.c_str();
    return to;
  }

  static PipelineOutputDesc convert(const daliPipelineIODesc_t& from) {
    return {from.name, from.device == DALI_STORAGE_GPU ? "gpu" : "cpu", from.dtype, from.ndim,
            from.layout == nullptr ? "" : from.layout};
  }

  static const PipelineOutputDesc& at(const std::vector<PipelineOutputDesc>& descs, int i,
                                      const char* what) {
    glue::check_index(i, descs.size(), what);
    return descs[i];
  }

  const PipelineOutputDesc& input(std::string_view name) const {
    for (const PipelineOutputDesc& each : inputs_) {
      if (each.name == name) return each;
    }
    throw invalid_key(make_string("the built pipeline has no input \"", name, '"'));
  }

  daliPipelineParams_t params() const {
    daliPipelineParams_t own{};
    glue::check_result(headracePipelineGetParams(handle_, &own));
    return own;
  }

  void read_outputs() {
    int count = 0;
    glue::check_result(daliPipelineGetOutputCount(handle_, &count));
    outputs_.clear();
    for (int i = 0; i < count; i++) {
      daliPipelineIODesc_t desc{};
      glue::check_result(daliPipelineGetOutputDesc(handle_, &desc, i));
      outputs_.push_back(convert(desc));
    }
  }

  daliPipelineOutputs_h pop(AccessOrder order) {
    daliPipelineOutputs_h outputs = nullptr;
    glue::check_result(order.is_device()
                           ? daliPipelinePopOutputsAsync(handle_, &outputs, order.stream())
                           : daliPipelinePopOutputs(handle_, &outputs));
    return outputs;
  }

  c_api::PipelineHandle handle_;
  std::vector<PipelineOutputDesc> inputs_, outputs_;
  std::deque<std::shared_ptr<const glue::PoppedOutputs>> shared_;  // the oldest first
  int next_logical_id_ = 0;
};

inline const operator_trace_map_t& Workspace::GetOperatorTraces(std::string_view name) const {
  static const operator_trace_map_t none;
  if (!popped_) return none;
  const auto found = popped_->traces.find(name);
  return found == popped_->traces.end() ? none : found->second;
}

}  // namespace HEADRACE_HEADERS
}  // namespace dali
