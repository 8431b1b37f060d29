// The kinds of operator that the executor runs. Most operators do not derive from these: they are
// plain structs, and `register_op` in op.h wraps them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "op/batch.h"
#include "op/reader_meta.h"
#include "op/sample.h"

namespace headrace {

class Operator {
 public:
  virtual ~Operator() = default;
};

// Runs on the host, for many samples and iterations at once.
class SampleOperator : public Operator {
 public:
  virtual void run(Sample& sample) const = 0;
};

// Sees all live samples of an iteration. On the GPU it only queues its work.
class BatchOperator : public Operator {
 public:
  virtual void run(Batch& batch) = 0;

  // A pure operator has no state and no side effect, so it may run for several iterations at once,
  // and twice for one. Any other runs once for each iteration, in order.
  virtual bool is_pure() const { return true; }

  // With checkpoints enabled, an operator that is not pure saves its state when the pipeline is
  // built and after each run.
  virtual std::string save_state() {
    fail("it cannot save its state, which `enable_checkpointing` asks for");
  }
  virtual void restore_state(std::string_view /*state*/) {}

  // An operator that is not pure may sleep until something outside the pipeline answers. It then
  // runs on a thread that is no worker, and `cancel` must end that sleep and any later one.
  virtual bool sleeps() const { return false; }
  virtual void cancel() {}
  // For an operator that reads a data set in its own way. Asked on any thread.
  virtual std::optional<ReaderMeta> reader_meta() const { return std::nullopt; }
};

// Reads host memory and writes GPU memory. Its host work runs sample by sample on the workers.
class MixedOperator : public Operator {
 public:
  struct Prepared {
    virtual ~Prepared() = default;

    // Set by `launch` where the GPU may give up on the sample. If this reads nonzero once the GPU
    // is done, the sample is prepared again `on_host`, and the batch's launches are repeated.
    const int32_t* gave_up = nullptr;

    void* staged_input = nullptr;  // a copy of the first input in staged memory, if one was made
  };

  // Whether `prepare` looks into its first input, which had then better be in the worker's cache.
  // Else that input is made in staged memory to begin with.
  virtual bool parses_input() const { return false; }

  // If `prepare` can leave its work to engines on the GPU, how many threads should wait for those.
  // They take samples as the workers do, or in their place.
  virtual int engine_threads() const { return 0; }
  virtual bool uses_workers() const { return true; }

  virtual std::unique_ptr<Prepared> prepare(Sample& sample, bool on_host) const = 0;

  // `prepared` has an entry for each sample of the batch, in order.
  virtual void launch(Batch& batch, std::span<Prepared* const> prepared) const = 0;
};

}  // namespace headrace
