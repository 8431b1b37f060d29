// Reads arguments that may be one value, a list or a data node.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "dali/pipeline/data/views.h"
#include "dali/pipeline/operator/op_spec.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

namespace glue {

// The values of one sample. A single one is repeated; a negative count takes any number.
template <class T>
std::vector<T> read_values(const OpSpec& spec, const std::string& name, const ArgumentWorkspace* ws,
                           int sample, int64_t count) {
  auto values = spec.GetArgument<std::vector<T>>(name, ws, sample);
  if (count < 0 || values.size() == static_cast<size_t>(count)) return values;
  if (values.size() != 1) {
    fail("argument `%s` needs 1 or %d values, got %zu", name.c_str(), int(count), values.size());
  }
  return std::vector<T>(count, values[0]);
}

}  // namespace glue

template <class T>
void GetSingleOrRepeatedArg(const OpSpec& spec, std::vector<T>& values, const std::string& name,
                            size_t count = 2) {
  values = glue::read_values<T>(spec, name, nullptr, 0, count);
}

template <class T>
void GetPerSampleArgument(std::vector<T>& values, const std::string& name, const OpSpec& spec,
                          const ArgumentWorkspace& ws, int batch_size) {
  values.resize(batch_size);
  for (int i = 0; i < batch_size; i++) values[i] = spec.GetArgument<T>(name, &ws, i);
}

template <class T>
void GetGeneralizedArg(span<T> values, const std::string& name, int sample, const OpSpec& spec,
                       const ArgumentWorkspace& ws) {
  const std::vector<T> read = glue::read_values<T>(spec, name, &ws, sample, values.size());
  std::copy(read.begin(), read.end(), values.begin());
}

// Returns the number of samples and of axes.
template <class T = int, int kRank>
std::pair<int, int> GetShapeArgument(TensorListShape<kRank>& shapes, const OpSpec& spec,
                                     const std::string& name, const ArgumentWorkspace& ws,
                                     int batch_size, int rank = kRank) {
  for (int i = 0; i < batch_size; i++) {
    const std::vector<T> extents = glue::read_values<T>(spec, name, &ws, i, rank);
    if (i == 0) shapes.resize(batch_size, static_cast<int>(extents.size()));
    shapes.set_tensor_shape(i, {extents.begin(), extents.end()});
  }
  return {batch_size, shapes.sample_dim()};
}

}  // namespace HEADRACE_HEADERS
}  // namespace dali
