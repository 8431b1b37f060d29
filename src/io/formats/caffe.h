// The messages that Caffe and Caffe2 keep in their databases. Views point into the message.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/dtype.h"
#include "core/shape.h"

namespace headrace::io::caffe {

struct Datum {
  std::string_view data;
  Shape shape;  // height, width and channels if it says that it is not encoded; else the size
  bool has_floats = false;
  std::optional<int32_t> label;
};

Datum parse_datum(std::string_view bytes);

struct TensorProto {
  DType dtype = DType::kFloat32;  // uint8 for bytes and strings, and kNone for what is not read
  std::vector<int64_t> dims;
  bool is_string = false;

  std::string_view bytes;
  std::vector<float> floats;
  std::vector<int64_t> integers;
};

// The first `most` tensors, or all if there are fewer.
std::vector<TensorProto> parse_tensors(std::string_view bytes, size_t most);

}  // namespace headrace::io::caffe
