// What the executor offers operators during one iteration. They use it through Sample and Batch.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "core/pool.h"
#include "core/tensor.h"
#include "core/throttle.h"
#include "op/node.h"

namespace headrace {

class GpuQueue;

namespace codecs {
struct Fallbacks;
}

class Workspace {
 public:
  virtual ~Workspace() = default;

  // A value without a type is absent: the sample failed, or took another branch.
  Tensor& value(int sample, int edge) { return values_[sample * num_columns_ + columns_[edge]]; }

  // A branch may share its values with the samples outside it, so `value` alone does not tell.
  virtual bool has_value(int sample, int edge) = 0;

  // Counts from 0 in a pipeline that has an operator with state.
  virtual int64_t number() const = 0;

  // Identifies the sample to random operators.
  virtual uint64_t key(int sample) const = 0;

  // Which source of the pipeline's mixture the sample comes from.
  virtual int source(int sample) const = 0;

  // Gives memory to a host value whose shape and type are set.
  virtual void allocate(int sample, int edge) = 0;

  // Gives GPU memory to a value that one thread makes by itself, and that is then complete. If
  // samples are `alike`, they share a block. Keep the result until the iteration ends.
  virtual Tensor allocate_on_gpu(int sample, int edge, bool alike) = 0;

  // For all samples of an edge at once.
  virtual Pool& pool(int edge) = 0;
  virtual Place place(int edge) const = 0;

  // The first value that any sample of this iteration has shown for the edge; perhaps this one.
  virtual const View& first_shown(int edge, const View& value) = 0;

  virtual GpuQueue& gpu() = 0;

  // Whether the calling thread is one of those that compute, and so should not wait.
  virtual bool is_on_worker() const = 0;

  // Whatever may decode on other threads than those holds this meanwhile, to keep to `num_threads`.
  virtual Throttle& decoding() = 0;

  // The failure travels with the sample, and the rest of the batch goes on.
  virtual void fail(int sample, const Node& node, const std::exception_ptr& exception) = 0;

  virtual void set_trace(const Node& node, std::string key, std::string value) = 0;

  // For the pipeline's statistics: how an image was decoded, and for how many nanoseconds a batch
  // operator only waited for its turn at something that it shares with another.
  virtual void count(const codecs::Fallbacks& fallbacks) = 0;
  virtual void note_queueing(int64_t duration) = 0;

  // Calls `task(index, thread)` for each index below `count`, on this worker and any idle ones.
  // Rethrows a task's exception, once all have ended.
  virtual void parallel_for(int count, const std::function<void(int, int)>& task) = 0;

 protected:
  std::vector<Tensor> values_;
  const int* columns_ = nullptr;  // for each edge
  size_t num_columns_ = 0;
};

}  // namespace headrace
