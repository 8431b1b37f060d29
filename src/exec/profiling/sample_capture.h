// Copies of the first samples on every edge, for a preview.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "core/tensor.h"

namespace headrace {

// One sample's value on each edge, in host memory. It has no type where the sample was absent.
using CapturedSample = std::vector<Tensor>;

// Safe on any thread.
class SampleCapture {
 public:
  explicit SampleCapture(int wanted) : wanted_(wanted) {}

  // How many of its first samples an iteration that starts now should keep. It is all or
  // none, so that which ones are collected does not depend on when earlier iterations end.
  int num_to_keep() const;

  void add(int64_t iteration, std::vector<CapturedSample> samples);

  // In the order of the samples, as far as the iterations have ended.
  std::vector<CapturedSample> collected() const;

 private:
  const int wanted_;
  mutable std::mutex mutex_;
  std::map<int64_t, std::vector<CapturedSample>> by_iteration_;
};

// Complete on return. The GPU must be done with the value.
Tensor copy_to_host(const Tensor& value, Place place);

}  // namespace headrace
