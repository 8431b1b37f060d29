#include "exec/iteration.h"

#include <algorithm>
#include <new>
#include <unordered_set>
#include <utility>

#include "core/hash.h"
#include "core/secrets.h"
#include "op/blame.h"
#include "op/schema.h"

namespace headrace {
namespace {

constexpr size_t kCachedBytes = size_t{1} << 20, kSmallValueBytes = 64, kCacheLine = 64;
constexpr size_t kPrefetchedColumns = 24;

// Made beforehand, and copied without allocating.
const Error kNoMemory(ErrorKind::kOutOfMemory, "out of host memory");

bool is_present(const Tensor& value) { return value.dtype != DType::kNone; }

// Faster than assigning an empty Tensor. Without a type, the shape means nothing.
void make_absent(Tensor& value) {
  value.data = nullptr;
  value.dtype = DType::kNone;
  value.owner.reset();
  value.source_info.reset();
}

bool is_about_data(const Error& error) {
  return error.kind() != ErrorKind::kOutOfMemory && error.kind() != ErrorKind::kCuda &&
         error.kind() != ErrorKind::kInternal && error.kind() != ErrorKind::kSystem;
}

// Fails if an earlier output has claimed one of them.
bool claim_buffers(const TensorList& list, std::unordered_set<const Buffer*>& claimed) {
  std::vector<const Buffer*> own;
  for (const Tensor& sample : list.samples) {
    if (own.empty() || own.back() != sample.owner.get()) own.push_back(sample.owner.get());
  }
  if (std::ranges::any_of(own, [&](const Buffer* each) { return claimed.contains(each); })) {
    return false;
  }
  claimed.insert(own.begin(), own.end());
  return true;
}

void check_declared(const TensorList& list, const OutputSpec& spec) {
  if (list.size() == 0) return;
  require(!spec.dtype || list.dtype == *spec.dtype, "it is declared as {}, but is {}",
          spec.dtype.value_or(DType::kNone), list.dtype);
  require(!spec.rank || list.rank == *spec.rank, "it is declared with {} axes, but has {}",
          spec.rank.value_or(0), list.rank);
  require(!spec.layout || spec.layout->empty() || list.layout == *spec.layout,
          "it is declared with layout \"{}\", but has \"{}\"", spec.layout.value_or(Layout()),
          list.layout);
}

}  // namespace

Iteration::Iteration(ExecutionContext& context, IterationInputs inputs)
    : context_(context),
      inputs_(std::move(inputs)),
      profile_(*context.profiler, *this, inputs_.number, size()),
      num_captured_(std::min(context.capture.num_to_keep(), size())),
      blocks_(context.graph.edges.size()),
      first_shown_(blocks_.size()) {
  for (auto& [edge, batch] : inputs_.fed) {
    if (batch.queue) queue_ = std::move(batch.queue);
  }
  try {
    if (!has_failed()) start();
  } catch (...) {
    fail_batch(std::current_exception());
  }
}

void Iteration::start() {
  const Graph& graph = context_.graph;
  failures_.resize(size());
  is_placed_.resize(graph.outputs.size() * size());
  if (!queue_) queue_ = context_.memory.take_queue();
  if (queue_) {
    prepared_.resize(graph.tasks.size());
    for (size_t i = 0; i < graph.tasks.size(); i++) {
      if (graph.tasks[i].as<MixedOperator>() != nullptr) prepared_[i].resize(size());
    }
  }
  for (const auto& [edge, batch] : inputs_.fed) {
    if (batch.ready) batch.ready->make_wait(queue_->stream());
  }
}

bool Iteration::begin_work() {
  std::call_once(table_taken_, [&] {
    try {
      if (has_failed()) return;
      columns_ = context_.stage_plan.columns.data();
      num_columns_ = context_.stage_plan.num_columns;
      values_ = context_.memory.take_table();
      values_.resize(num_columns_ * size());
      if (const size_t branches = context_.graph.num_branches; branches > 1) {
        taken_pitch_ = (branches + kCacheLine - 1) / kCacheLine * kCacheLine;
        taken_ = Array<uint8_t>(context_.memory.host().acquire(taken_pitch_ * size()));
        std::fill_n(taken_.data(), taken_pitch_ * size(), 0);
      }
      for (const auto& [edge, batch] : inputs_.fed) {
        for (int i = 0; i < size(); i++) value(i, edge) = batch.list.samples[i];
        profile_.measure_edge(edge);
      }
    } catch (...) {
      fail_batch(std::current_exception());
    }
  });
  return !has_failed();
}

void Iteration::allocate(int sample, int edge) {
  Tensor& tensor = value(sample, edge);
  switch (context_.stage_plan.storage[edge]) {
    case Storage::kHost: {
      const bool is_output = context_.graph.edges[edge].output >= 0;
      if (is_output ? place_in_output(sample, edge, tensor)
                    : place_small_value(sample, edge, tensor))
        return;
      if (!is_output) early_bytes_ += tensor.bytes() + sizeof(Buffer);
      tensor.owner = context_.memory.host().acquire(tensor.bytes());
      break;
    }
    case Storage::kCachedThenStaged:
      // Other data would not be in the worker's cache anyway.
      if (tensor.bytes() < kCachedBytes && context_.workers.is_worker()) {
        tensor.owner = Pool::for_this_thread().acquire(tensor.bytes());
        break;
      }
      if (!context_.memory.is_sent_unchanged(edge)) {
        early_bytes_ += tensor.bytes();
        tensor.owner = context_.memory.host().acquire(tensor.bytes());
        break;
      }
      [[fallthrough]];
    case Storage::kStaged:
      tensor.data = queue_->stage<std::byte>(tensor.bytes()).host;
      tensor.owner = queue_->owner_of(tensor.data);
      return;
    default: tensor.owner = Pool::for_this_thread().acquire(tensor.bytes());
  }
  tensor.data = tensor.owner->data();
}

Tensor Iteration::allocate_on_gpu(int sample, int edge, bool alike) {
  Tensor tensor = value(sample, edge);
  const size_t bytes = tensor.bytes();
  Pool& memory = context_.memory.gpu();
  early_bytes_ += bytes;
  const BufferPtr& dense =
      blocks_[edge].get([&] { return alike ? memory.acquire(bytes * size()) : nullptr; });
  const bool fits = dense && dense->size() == bytes * size();
  tensor.owner = fits ? dense : memory.acquire(bytes);
  tensor.data = tensor.owner->data() + (fits ? bytes * sample : 0);
  return tensor;
}

void Iteration::move_to_staging(int sample, int edge, void* copy) {
  if (context_.stage_plan.storage[edge] != Storage::kCachedThenStaged) return;
  Tensor& tensor = value(sample, edge);
  tensor.data = copy;
  tensor.owner = queue_->owner_of(copy);
}

void Iteration::note_staging(int edge, std::span<MixedOperator::Prepared* const> prepared) {
  const auto rewritten =
      std::ranges::count(prepared, nullptr, &MixedOperator::Prepared::staged_input);
  context_.memory.is_sent_unchanged(edge) = 2 * rewritten <= std::ssize(prepared);
}

void Iteration::take_scratch() {
  if (scratch_) return;
  scratch_ = context_.memory.take_scratch();
  queue_->borrow(scratch_.get());
}

void Iteration::return_scratch() {
  if (!scratch_) return;
  scratch_bytes_ = scratch_->bytes();
  queue_->borrow(nullptr);
  context_.memory.keep_scratch(std::move(scratch_));
}

bool Iteration::place_in_output(int sample, int edge, Tensor& tensor) {
  const size_t bytes = tensor.bytes();
  const int output = context_.graph.edges[edge].output;
  // The branches of a conditional share the block, and the first to write a sample has its place.
  if (std::exchange(is_placed_[output * size() + sample], 1) != 0) return false;
  const BufferPtr& dense = blocks_[context_.graph.outputs[output].edge].get([&] {
    const size_t limit = context_.memory.dense_limit(output);
    return bytes <= limit ? context_.memory.host().acquire(bytes * size()) : nullptr;
  });
  if (!dense || dense->size() != bytes * size()) return false;
  tensor.owner = dense;
  tensor.data = dense->data() + bytes * sample;
  return true;
}

// Small values, such as arguments, share one block: freeing each from another worker's heap is
// slow.
bool Iteration::place_small_value(int sample, int edge, Tensor& tensor) {
  if (tensor.bytes() > kSmallValueBytes) return false;
  tensor.owner = blocks_[edge].get([&] {
    early_bytes_ += kSmallValueBytes * size();
    return context_.memory.host().acquire(kSmallValueBytes * size());
  });
  tensor.data = tensor.owner->data() + kSmallValueBytes * sample;
  return true;
}

Pool& Iteration::pool(int edge) {
  switch (context_.stage_plan.storage[edge]) {
    case Storage::kDownload: return context_.memory.pinned();
    case Storage::kQueue: return queue_->device_pool();
    case Storage::kGpu: return context_.memory.gpu();
    default: return context_.memory.host();
  }
}

const View& Iteration::first_shown(int edge, const View& value) {
  FirstShown& first = first_shown_[edge];
  std::call_once(first.once, [&] { first.value = value; });
  return first.value;
}

Place Iteration::place(int edge) const {
  const bool on_gpu = context_.graph.edges[edge].device == Device::kGpu;
  return on_gpu ? Place::gpu(context_.graph.params.device_id.value_or(0)) : Place::host();
}

void Iteration::fail(int sample, const Node& node, const std::exception_ptr& exception) try {
  const Error cause = Error::from(exception);
  Failure failure{sample,
                  cause,
                  {"", node.spec.name, cause.what()},
                  (node.schema->is_decoder || is_left_to_caller()) && is_about_data(cause)};
  std::string subject;
  if (!node.inputs.empty()) {
    const Tensor& input = value(sample, node.inputs[0]);
    if (input.source_info && !input.source_info->empty()) {
      subject = failure.description.source = *input.source_info;
    } else {
      subject = fmt::format("sample {}", sample);
      if (failure.can_be_skipped && !place(node.inputs[0]).on_gpu()) {
        failure.content_hash = hash_text(0, {input.as<const char>(), input.bytes()});
      }
    }
  }
  failure.error = blame(node.spec, cause, subject);
  failures_[sample] = std::make_unique<Failure>(std::move(failure));
} catch (const std::bad_alloc&) {
  lost_a_failure_ = true;
}

// A reader's own errors name the record.
void Iteration::fail_to_load(int sample, const Node& node, const Reader& reader, int64_t record,
                             const std::exception_ptr& exception) try {
  const Error cause = Error::from(exception);
  failures_[sample].reset(
      new Failure{sample,
                  blame(node.spec, cause),
                  {without_secrets(reader.name(record)), node.spec.name, cause.what()},
                  is_about_data(cause)});
} catch (const std::bad_alloc&) {
  lost_a_failure_ = true;
}

void Iteration::fail_batch(Error error) {
  if (!has_failed()) inputs_.error = std::move(error);
}

void Iteration::fail_batch(const std::exception_ptr& exception, const Node* node) try {
  const Error cause = Error::from(exception);
  fail_batch(node != nullptr ? blame(node->spec, cause) : cause);
} catch (const std::bad_alloc&) {
  fail_batch(kNoMemory);
}

void Iteration::set_trace(const Node& node, std::string key, std::string value) {
  const std::lock_guard lock(traces_mutex_);
  std::erase_if(inputs_.traces, [&](const Trace& trace) {
    return trace.operator_name == node.spec.name && trace.key == key;
  });
  inputs_.traces.push_back({node.spec.name, std::move(key), std::move(value)});
}

void Iteration::parallel_for(int count, const std::function<void(int, int)>& task) {
  context_.workers.run_and_wait(number(), count, task);
}

bool Iteration::has_value(int sample, int edge) {
  return takes_branch(sample, context_.graph.edges[edge].branch) && is_present(value(sample, edge));
}

bool Iteration::has_inputs(int sample, const Task& task) {
  const auto has = [&](int edge) { return is_present(value(sample, edge)); };
  const Node& node = *task.node;
  return node.schema->takes_absent ? std::any_of(node.inputs.begin(), node.inputs.end(), has)
                                   : std::all_of(task.reads.begin(), task.reads.end(), has);
}

Batch Iteration::live_batch(const Task& task) {
  std::vector<int> live;
  live.reserve(size());
  for (int i = 0; i < size(); i++) {
    if (is_live(i, task)) live.push_back(i);
  }
  return {*this, *task.node, std::move(live)};
}

// The columns that come first are those that many edges share.
void Iteration::prefetch(int sample) const {
  const auto* row = reinterpret_cast<const char*>(values_.data() + sample * num_columns_);
  const size_t bytes = std::min(num_columns_, kPrefetchedColumns) * sizeof(Tensor);
  for (size_t at = 0; at < bytes; at += kCacheLine) __builtin_prefetch(row + at, 1, 2);
}

void Iteration::release(int sample, const std::vector<int>& edges) {
  if (sample < num_captured_) return;
  for (const int edge : edges) {
    if (takes_branch(sample, context_.graph.edges[edge].branch)) make_absent(value(sample, edge));
  }
}

void Iteration::release_all(const std::vector<int>& edges) {
  for (const int edge : edges) {
    const int branch = context_.graph.edges[edge].branch;
    for (int i = num_captured_; i < size(); i++) {
      if (takes_branch(i, branch)) make_absent(value(i, edge));
    }
  }
}

void Iteration::note_state(const Node& node, BatchOperator& op) {
  if (context_.graph.params.enable_checkpointing && !op.is_pure()) {
    progress_.states.emplace_back(&node, op.save_state());
  }
}

TensorList Iteration::collect_output(int output) {
  const auto& [edge, spec] = context_.graph.outputs[output];
  std::vector<Tensor> samples;
  samples.reserve(size());
  for (int i = 0; i < size(); i++) {
    if (!failures_[i] && is_present(value(i, edge))) samples.push_back(value(i, edge));
  }
  TensorList list = TensorList::of(place(edge), std::move(samples));
  check_declared(list, spec);
  if (list.place.on_gpu() || list.size() == 0) return list;

  const bool is_uniform = list.is_uniform();
  std::atomic<size_t>& limit = context_.memory.dense_limit(output);
  limit = is_uniform ? list.samples[0].bytes() : 0;
  const bool is_packed_later = std::any_of(failures_.begin(), failures_.end(),
                                           [](const auto& failure) { return failure != nullptr; });
  if (list.is_private() || (is_uniform && !list.is_contiguous() && !is_packed_later)) {
    return context_.memory.clone(list);
  }
  return list;
}

std::variant<Outputs, Error> Iteration::outcome() {
  const auto stopwatch = profile_.time_outputs();
  // The first sample's error, so that it does not matter which thread was faster.
  for (const auto& failure : failures_) {
    if (failure && !(failure->can_be_skipped &&
                     (context_.graph.params.skip_bad_samples || is_left_to_caller()))) {
      return failure->error;
    }
  }
  if (inputs_.error) return *inputs_.error;
  if (lost_a_failure_) return kNoMemory;

  std::unordered_set<const Buffer*> buffers;
  Outputs outputs{.traces = std::move(inputs_.traces), .data_ids = std::move(inputs_.data_ids)};
  for (size_t i = 0; i < context_.graph.outputs.size(); i++) {
    try {
      TensorList list = collect_output(static_cast<int>(i));
      // Users write to their outputs, so one node given twice must not come out as one buffer.
      const bool is_twin = context_.graph.outputs.size() > 1 && !claim_buffers(list, buffers);
      outputs.lists.push_back(is_twin ? context_.memory.clone(list) : std::move(list));
    } catch (...) {
      const Error error = Error::from(std::current_exception());
      return Error(error.kind(), fmt::format("pipeline output {}: {}", i, error.what()));
    }
  }
  return outputs;
}

void Iteration::capture_samples() {
  std::vector<CapturedSample> samples;
  try {
    for (int i = 0; i < num_captured_ && !has_failed(); i++) {
      if (failures_[i]) continue;
      CapturedSample captured;
      for (int edge = 0; edge < std::ssize(context_.graph.edges); edge++) {
        captured.push_back(copy_to_host(value(i, edge), place(edge)));
      }
      samples.push_back(std::move(captured));
    }
  } catch (...) {
    fail_batch(std::current_exception());
  }
  context_.capture.add(number(), std::move(samples));
}

void Iteration::count_bytes(IterationResult& result) const {
  size_t &before_gpu = result.bytes_before_gpu, on_gpu = scratch_bytes_;
  before_gpu = early_bytes_ + values_.size() * sizeof(Tensor);
  if (queue_) before_gpu += 2 * queue_->staging().bytes_held();
  for (const auto& [edge, batch] : inputs_.fed) {
    if (!batch.is_staged) before_gpu += batch.list.bytes();
  }
  if (const auto* outputs = std::get_if<Outputs>(&result.outcome)) {
    for (const TensorList& list : outputs->lists) {
      before_gpu += list.size() * sizeof(Tensor);
      (list.place.on_gpu() ? on_gpu : before_gpu) += list.bytes();
    }
  }
  result.bytes = before_gpu + on_gpu;
}

void Iteration::give_back_memory() {
  if (has_failed() || num_captured_ > 0) {
    for (Tensor& value : values_) make_absent(value);
  } else {
    for (size_t row = 0; row < values_.size(); row += num_columns_) {
      for (const int column : context_.stage_plan.kept_columns) make_absent(values_[row + column]);
    }
  }
  context_.memory.keep_table(std::exchange(values_, {}));
  blocks_.clear();
  inputs_.fed.clear();
  inputs_.chosen.claims = {};
  context_.memory.end_round(std::move(queue_));
}

IterationResult Iteration::finish() noexcept {
  progress_.samples = inputs_.keys.empty() ? size() : 0;
  IterationResult result{.outcome = kNoMemory,
                         .size = size(),
                         .replacement = inputs_.replacement,
                         .may_be_empty = !inputs_.keys.empty(),
                         .progress = std::move(progress_)};
  try {
    begin_work();  // a graph may have no stage
    return_scratch();
    if (num_captured_ > 0) capture_samples();
    result.outcome = outcome();
    count_bytes(result);
    for (const auto& failure : failures_) {
      if (failure && std::holds_alternative<Outputs>(result.outcome)) {
        result.failures.push_back(std::move(*failure));
      }
    }
    give_back_memory();
    profile_.close(context_.memory.use());
  } catch (const std::bad_alloc&) {
    result.outcome = kNoMemory;
    result.failures.clear();
  } catch (const Error& error) {
    result.outcome = error;
    result.failures.clear();
  }
  return result;
}

}  // namespace headrace
