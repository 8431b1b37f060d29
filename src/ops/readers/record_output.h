// Filling the outputs of readers whose records hold several things.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>

#include "core/limits.h"
#include "io/fs/byte_source.h"
#include "op/sample.h"

namespace headrace {

// Where an image lies in its record is known only once that is read. So the whole record goes
// into the image's output, which `keep_only` then narrows.
inline std::span<char> allocate_record(Sample& sample, int output, uint64_t size) {
  check_limit(Limit::kRecordBytes, size, "it");
  return {sample.allocate_output(output, {static_cast<int64_t>(size)}, DType::kUint8).as<char>(),
          size};
}

inline std::string_view read_record(Sample& sample, int output, const io::ByteSource& file,
                                    io::Extent record) {
  const std::span<char> bytes = allocate_record(sample, output, record.size);
  file.read(record.offset, bytes);
  return {bytes.data(), bytes.size()};
}

// Overwrites the record. `part` moves to the front, since the GPU's decoder would have to stage
// an unaligned image again, and both copies would cross the bus.
inline void keep_only(Sample& sample, int output, std::string_view part, const Shape& shape) {
  Tensor& tensor = sample.output(output);
  if (!part.empty()) std::memmove(tensor.data, part.data(), part.size());
  tensor.shape = shape;
}

inline void keep_only(Sample& sample, int output, std::string_view part) {
  keep_only(sample, output, part, {std::ssize(part)});
}

// Gives `values` as an output with one axis.
template <class Values>
void copy_to_output(Sample& sample, int output, const Values& values, DType dtype) {
  const View& view = sample.allocate_output(output, {std::ssize(values)}, dtype);
  std::copy(values.begin(), values.end(), view.as<typename Values::value_type>());
}

}  // namespace headrace
