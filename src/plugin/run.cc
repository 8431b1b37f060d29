#include "plugin/run.h"

#include <cstring>
#include <utility>

#include "core/gpu_queue.h"
#include "plugin/boundary.h"

namespace headrace::plugin {
namespace {

bool holds(const BufferPtr& buffer, const void* data, size_t bytes) {
  if (!buffer) return false;
  const uintptr_t offset =
      reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(buffer->data());
  return offset <= buffer->size() && bytes <= buffer->size() - offset;
}

// The samples of one edge lie too far apart for the processor to fetch them ahead by itself.
constexpr int kLookahead = 6;

void prefetch(const Tensor& tensor) {
  __builtin_prefetch(&tensor.data, 1);
  __builtin_prefetch(&tensor.dtype, 1);
  __builtin_prefetch(&tensor.source_info, 1);
}

}  // namespace

int32_t memory_of(Place place) {
  return place.on_gpu() ? HEADRACE_MEMORY_GPU : HEADRACE_MEMORY_HOST;
}

Run::Run(Batch& batch, OwnMemory& memory, std::vector<Input>& arrays)
    : HeadraceRun{.struct_size = sizeof(HeadraceRun), .batch_size = batch.size()},
      batch_(batch),
      memory_(memory),
      input_edges_(batch.node().inputs),
      is_set_(batch.node().outputs.size()),
      has_failed_(batch.size()) {
  const Node& node = batch.node();
  for (const auto& [name, edge] : node.argument_edges) input_edges_.push_back(edge);
  arrays.resize(input_edges_.size());

  bool uses_gpu = node.backend() != Backend::kCpu;
  for (size_t i = 0; i < arrays.size(); i++) {
    Input& input = arrays[i];
    input.layout = i < node.inputs.size() ? batch[0].layout(static_cast<int>(i))
                                          : batch[0].edge(input_edges_[i]).layout;
    lend(input_edges_[i], input);
    lent_.push_back(&input.batch);
    uses_gpu |= input.batch.memory == HEADRACE_MEMORY_GPU;
  }
  num_inputs = static_cast<int32_t>(lent_.size());
  inputs = lent_.data();
  if (uses_gpu) {
    batch.gpu().flush();
    stream = batch.gpu().stream();
  }
  memory.begin_run(static_cast<gpu::Stream>(stream));
}

Run::~Run() {
  // The stream may still use buffers that no output shares.
  for (auto& [address, buffer] : buffers_) OwnMemory::release(std::move(buffer));
  memory_.end_run();
}

void Run::lend(int edge, Input& input) {
  const Tensor& first = batch_[0].edge(edge);
  input.extents.resize(static_cast<size_t>(batch_size) * first.rank());
  input.data.resize(batch_size);
  input.sources.resize(batch_size);
  int64_t* next_extent = input.extents.data();
  for (int i = 0; i < batch_size; i++) {
    const Tensor& tensor = batch_[i].edge(edge);
    if (tensor.dtype != first.dtype || tensor.rank() != first.rank() ||
        tensor.layout != first.layout) {
      batch_.edge(edge);  // throws, and says how they differ
    }
    for (const int64_t extent : tensor.shape) *next_extent++ = extent;
    input.data[i] = tensor.data;
    input.sources[i] = tensor.source_info ? lend_text(*tensor.source_info) : HeadraceText{};
  }
  input.batch = {.struct_size = sizeof(HeadraceBatch),
                 .dtype = static_cast<int32_t>(first.dtype),
                 .rank = first.rank(),
                 .num_samples = batch_size,
                 .memory = memory_of(batch_.workspace().place(edge)),
                 .layout = input.layout.c_str(),
                 .extents = input.extents.data(),
                 .data = input.data.data(),
                 .sources = input.sources.data()};
}

int Run::output_edge(int output) const {
  require(output >= 0 && output < std::ssize(is_set_), "there is no output {}; the operator has {}",
          output, is_set_.size());
  return batch_.node().outputs[output];
}

BufferPtr Run::allocate_output(int output, size_t bytes) {
  Pool& pool = batch_.workspace().pool(output_edge(output));
  BufferPtr buffer = pool.place().on_gpu() ? pool.acquire(bytes, static_cast<gpu::Stream>(stream))
                                           : pool.acquire(bytes);
  const std::lock_guard lock(mutex_);
  buffers_.emplace(buffer->data(), buffer);
  return buffer;
}

void Run::set_output(int output, const HeadraceBatch& given) {
  const Place place = batch_.workspace().place(output_edge(output));
  try {
    // The samples that an operator which is fed leaves out are absent from here on.
    const int fewest = turn == 0 ? batch_size : 1;
    require(given.num_samples >= fewest && given.num_samples <= batch_size,
            "it has {} samples, but the batch has {}", given.num_samples, batch_size);
    require(given.memory == memory_of(place), "it must be in {} memory", place.device);
    require(
        given.rank >= 0 && given.data != nullptr && (given.rank == 0 || given.extents != nullptr),
        "its shapes or its data are missing");

    const Layout layout(read_text(given.layout));
    const BufferPtr* owner = nullptr;
    bool is_shared = true;
    Shape shape = Shape::filled(given.rank, 0);
    for (int i = 0; i < given.num_samples; i++) {
      if (i + kLookahead < batch_size) prefetch(batch_[i + kLookahead].output(output));
      if (has_failed_[i] != 0) continue;
      for (int axis = 0; axis < given.rank; axis++) {
        // Copying a shape that has just been written to stalls, so write only what differs.
        const int64_t extent = given.extents[int64_t{i} * given.rank + axis];
        if (shape[axis] != extent) shape[axis] = extent;
      }
      declare(output, i, given, shape, layout);
      if (!is_shared) continue;
      Tensor& tensor = batch_[i].output(output);
      if (owner == nullptr || !holds(*owner, tensor.data, tensor.bytes())) {
        owner = find_owner(tensor.data, tensor.bytes());
      }
      is_shared = owner != nullptr;
      if (is_shared) tensor.owner = *owner;
    }
    if (!is_shared) copy_into_own_buffer(output, given.num_samples);
  } catch (const Error& error) {
    fail(error.kind(), "output {}: {}", output, error.what());
  }
  is_set_[output] = true;
}

void Run::declare(int output, int sample, const HeadraceBatch& given, const Shape& shape,
                  const Layout& layout) {
  batch_[sample].set_output(output, shape, static_cast<DType>(given.dtype), layout);
  Tensor& tensor = batch_[sample].output(output);
  tensor.data = given.data[sample];
  require(tensor.data != nullptr || shape.volume() == 0, "sample {} has no memory", sample);

  const std::string_view source = given.sources == nullptr ? "" : read_text(given.sources[sample]);
  if (!source.empty() && (!tensor.source_info || *tensor.source_info != source)) {
    batch_[sample].set_source_info(output, std::string(source));
  }
}

void Run::copy_into_own_buffer(int output, int num_samples) {
  size_t total = 0;
  for (int i = 0; i < num_samples; i++) total += batch_[i].output(output).bytes();
  const BufferPtr buffer = allocate_output(output, total);
  std::byte* next = buffer->data();
  for (int i = 0; i < num_samples; i++) {
    Tensor& tensor = batch_[i].output(output);
    if (tensor.bytes() > 0 && buffer->place().on_gpu()) {
      gpu::copy(next, tensor.data, tensor.bytes(), static_cast<gpu::Stream>(stream));
    } else if (tensor.bytes() > 0) {
      std::memcpy(next, tensor.data, tensor.bytes());
    }
    tensor.data = next;
    tensor.owner = buffer;
    next += tensor.bytes();
  }
}

const BufferPtr* Run::find_owner(const void* data, size_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto search = [&]() -> const BufferPtr* {
    auto found = buffers_.upper_bound(static_cast<const std::byte*>(data));
    if (found == buffers_.begin()) return nullptr;
    return holds((--found)->second, data, bytes) ? &found->second : nullptr;
  };
  const BufferPtr* owner = search();
  if (owner != nullptr || std::exchange(knows_input_buffers_, true)) return owner;

  for (const int edge : input_edges_) {
    const Buffer* previous = nullptr;
    for (int i = 0; i < batch_size; i++) {
      const BufferPtr& buffer = batch_[i].edge(edge).owner;
      if (buffer && std::exchange(previous, buffer.get()) != buffer.get()) {
        buffers_.emplace(buffer->data(), buffer);
      }
    }
  }
  return search();
}

BufferPtr Run::retain(const void* data) {
  const BufferPtr* owner = find_owner(data, 1);
  return owner == nullptr ? nullptr : *owner;
}

void Run::parallel_for(int count, const std::function<void(int, int)>& task) {
  if (count <= 0) return;
  batch_.workspace().parallel_for(count, [&](int index, int thread) {
    const OwnMemory::Scope scope(memory_);
    task(index, thread);
  });
}

void Run::fail_sample(int sample, const Error& error) {
  require(sample >= 0 && sample < batch_size, "there is no sample {} in a batch of {}", sample,
          batch_size);
  has_failed_[sample] = 1;
  batch_.workspace().fail(batch_[sample].index(), batch_.node(), std::make_exception_ptr(error));
}

void Run::set_trace(std::string key, std::string value) {
  batch_.workspace().set_trace(batch_.node(), std::move(key), std::move(value));
}

void Run::finish() const {
  if (std::find(has_failed_.begin(), has_failed_.end(), 0) == has_failed_.end()) return;
  for (size_t i = 0; i < is_set_.size(); i++) require(is_set_[i], "it did not set output {}", i);
}

}  // namespace headrace::plugin
