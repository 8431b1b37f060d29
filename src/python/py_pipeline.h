// A pipeline as Python holds it: calls release the GIL, Ctrl-C ends a build, and the workers stop
// when the interpreter ends.
#pragma once

#include <memory>
#include <mutex>
#include <shared_mutex>

#include "exec/pipeline.h"
#include "python/gil.h"

namespace headrace::python {

// Made, used and destroyed with the GIL held.
class PyPipeline {
 public:
  PyPipeline(PipelineDef def, int num_captured);
  ~PyPipeline();
  PyPipeline(const PyPipeline&) = delete;
  PyPipeline& operator=(const PyPipeline&) = delete;

  // Returns `function(pipeline)`, run without the GIL.
  template <class Function>
  auto call(Function function) {
    const WithoutGil unlocked;
    const std::shared_lock lock(mutex_);
    return function(with_gil());
  }

  // For quick calls. Another thread that got the GIL might keep it for milliseconds.
  Pipeline& with_gil();

  int64_t num_requested = 0;  // iterations, ever; Python schedules them under a lock

  // Stops the pipelines that are left when the interpreter has ended, ahead of CUDA's own teardown.
  static void stop_all_at_exit();

 private:
  std::shared_timed_mutex mutex_;  // daemon threads may be inside a call when the process ends
  std::unique_ptr<Pipeline> pipeline_;
};

// As `Pipeline.reader_meta` gives them.
nanobind::dict describe_readers(const std::map<std::string, ReaderMeta>& readers);

// By reader and then by label.
nanobind::dict describe_classes(const Graph& graph);

}  // namespace headrace::python
