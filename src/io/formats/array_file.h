// Reads part of an array that a file holds packed and in row-major order.
#pragma once

#include <cstddef>

#include "core/shape.h"
#include "io/fs/byte_source.h"

namespace headrace::io {

struct StoredArray {
  size_t offset = 0;  // of the first element in the file
  Shape shape;
  size_t element_size = 1;
};

// Writes `box`, which lies inside the array, packed to `out`. A gap between its rows is skipped if
// that is quicker than reading it.
void read_box(const ByteSource& file, const StoredArray& array, const Box& box, void* out);

}  // namespace headrace::io
