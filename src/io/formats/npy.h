// NumPy's .npy files, in formats 1.0 to 3.0, with one array of numbers or booleans each.
#pragma once

#include <cstddef>
#include <string_view>

#include "core/tensor.h"

namespace headrace::io {

struct NpyHeader {
  Shape shape;  // as NumPy gives it
  DType dtype = DType::kNone;
  bool is_fortran = false;  // the first axis varies fastest
  bool is_swapped = false;  // the byte order is not this machine's
  size_t size = 0;          // the data follows at once

  // The data is a row-major array of `stored_shape`, in which `axis` is at `stored_axis`.
  int stored_axis(int axis) const { return is_fortran ? shape.rank() - 1 - axis : axis; }
  Shape stored_shape() const;
};

// The header's size, from the first 12 bytes of a file, or from all of a shorter one.
size_t npy_header_size(std::string_view start);

// `start` holds the whole header, if the file does. Throws if the data does not fit the file.
NpyHeader parse_npy_header(std::string_view start, size_t file_size);

// Turns stored elements into values of `header.dtype`, in place.
void make_native(const NpyHeader& header, const View& elements);

}  // namespace headrace::io
