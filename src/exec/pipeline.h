// A built pipeline: feed it, schedule iterations, and pop their outputs.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor_list.h"
#include "exec/checkpoint/checkpoint.h"
#include "exec/sampling/request.h"
#include "graph/pipeline_def.h"
#include "op/reader_meta.h"

namespace headrace {

struct Trace {
  std::string operator_name, key, value;
};

// Complete on the host and on every stream, and valid for as long as it is held. A list of equal
// shapes is dense, and a GPU list is always contiguous. Whoever queues GPU work on a list tells it
// so with `used_on`.
struct Outputs {
  std::vector<TensorList> lists;
  std::vector<Trace> traces;
  std::map<std::string, std::string> data_ids;  // by input, for batches that were fed with one
  std::vector<std::pair<int, std::string>> failures;  // each sample's place and cause, if asked for
};

struct FeedOptions {
  // Keep a reference instead of copying. If unset, the input's `no_copy` argument decides.
  std::optional<bool> share;

  // For GPU data: the stream that produces it. A copy is complete when `feed` returns.
  gpu::Stream stream = nullptr;

  // The caller's name for the batch, which comes back with the outputs that it went into.
  std::optional<std::string> data_id;
};

struct Feed {
  std::string input;
  TensorList batch;
  FeedOptions options;
};

struct InputDescription {
  std::string name;
  Device device = Device::kCpu;
  std::optional<DType> dtype;
  std::optional<int> rank;
  std::optional<Layout> layout;
  bool is_used = true;  // what is fed to an input that no output needs is dropped
};

class Executor;
class Profiler;
class SampleCapture;
struct Graph;
struct Stage;

// Every method is safe on any thread.
class Pipeline {
 public:
  // Checks the graph, makes its operators and starts the workers. With HEADRACE_DEVICE=cpu in the
  // environment, all that names the GPU is put on the CPU.
  //
  // For a preview, nothing is fused, and the first `num_captured` samples are kept as each operator
  // leaves them.
  explicit Pipeline(PipelineDef def, int num_captured = 0);

  // Abandons the iterations in flight. Does not wait for a read that has stalled.
  ~Pipeline();

  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  // As built: the seed is set, and so is the device if a GPU is used.
  const PipelineParams& params() const;

  std::vector<InputDescription> inputs() const;  // in order of name
  std::map<std::string, ReaderMeta> readers() const;

  // Queues a batch for an external source. The data may be on either device.
  void feed(std::string_view input, const TensorList& batch, const FeedOptions& options = {});

  // Queues all of them or, if one is refused, none.
  void feed(std::span<const Feed> feeds);

  // Asks for one more iteration. It starts as soon as every input has a batch for it.
  void schedule();

  // For a caller that orders the samples itself.
  DataSet data_set() const;
  std::vector<int32_t> labels() const;  // of each record; empty if no reader knows them
  void schedule(Request request);
  int requests_wanted() const;  // how many such a caller should have scheduled when it pops

  // Iterations that are scheduled and not yet popped.
  int num_scheduled() const;

  // The oldest iteration's outputs, or nothing if they take longer than `timeout`. Throws that
  // iteration's error, after which the next one can be popped as usual. If nothing is scheduled,
  // or an input that is not `blocking` has not been fed, throws kOutOfRange and drops the request.
  std::optional<Outputs> pop(std::chrono::nanoseconds timeout);

  // For a caller that counts samples to find the end of an epoch: from now on, skipping repeats the
  // next good sample of the batch instead of reading ahead. Readers that pad imply this.
  void keep_epoch_length();

  // How many batches the memory limit has room for, up to the prefetch depth.
  int affordable_depth() const;

  // Each different failure once, in the order of the batches that were popped.
  std::vector<SkippedSample> skipped() const;

  // Offers GPU memory for a later output, so that a framework can get outputs in its own memory.
  void lend(BufferPtr memory);

  // Frees the memory that is kept for later iterations.
  void release_unused_memory();

  // For showing what runs, what that costs, and what `num_captured` asked for.
  const Graph& graph() const;
  const std::vector<Stage>& stages() const;
  std::shared_ptr<Profiler> profiler() const;
  const SampleCapture& capture() const;

  // The state after the last iteration that was popped, however far the workers have run ahead.
  Checkpoint checkpoint() const;

  // Before the first iteration starts. Throws, with the reason, unless it is this graph's.
  void restore(const Checkpoint& checkpoint);

 private:
  // Throws in a forked child, which has none of the workers.
  Executor& executor() const;

  std::shared_ptr<Executor> executor_;
  int process_id_;
};

}  // namespace headrace
