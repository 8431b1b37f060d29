// One iteration of a plugin's operator: lends it the inputs, and takes its outputs.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "headrace/plugin_abi.h"
#include "op/batch.h"
#include "plugin/own_memory.h"

namespace headrace::plugin {

int32_t memory_of(Place place);

// The methods are those of HeadraceHost.
class Run : public HeadraceRun {
 public:
  // The arrays behind an input's HeadraceBatch. They serve iteration after iteration.
  struct Input {
    HeadraceBatch batch;
    std::vector<int64_t> extents;
    std::vector<void*> data;
    std::vector<HeadraceText> sources;
    Layout layout;
  };

  Run(Batch& batch, OwnMemory& memory, std::vector<Input>& arrays);
  ~Run();
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  BufferPtr allocate_output(int output, size_t bytes);
  void set_output(int output, const HeadraceBatch& given);
  void parallel_for(int count, const std::function<void(int, int)>& task);
  void fail_sample(int sample, const Error& error);
  void set_trace(std::string key, std::string value);
  BufferPtr retain(const void* data);

  // Throws unless every output is set.
  void finish() const;

 private:
  void lend(int edge, Input& input);
  int output_edge(int output) const;
  void declare(int output, int sample, const HeadraceBatch& given, const Shape& shape,
               const Layout& layout);
  void copy_into_own_buffer(int output, int num_samples);
  const BufferPtr* find_owner(const void* data, size_t bytes);

  Batch& batch_;
  OwnMemory& memory_;
  std::vector<int> input_edges_;
  std::vector<const HeadraceBatch*> lent_;
  std::vector<bool> is_set_;
  std::vector<char> has_failed_;  // tasks write to it side by side

  std::mutex mutex_;
  std::multimap<const std::byte*, BufferPtr> buffers_;  // by address
  bool knows_input_buffers_ = false;
};

}  // namespace headrace::plugin
