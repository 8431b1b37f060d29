// Takes one field out of a JSON document.
#pragma once

#include <string_view>
#include <vector>

#include "core/shape.h"
#include "io/formats/scalar.h"

namespace headrace::io {

// A scalar, or lists of equal lengths inside each other.
struct JsonField {
  Shape shape;
  std::vector<Scalar> values{Scalar()};  // in row-major order

  bool is_null() const { return shape.rank() == 0 && values[0].index() == 0; }
};

// `path` is keys and places in lists, joined by dots, and is empty for the whole document. A field
// that is not there is null. Takes NaN and Infinity, as Python writes them.
JsonField find_json_field(std::string_view document, std::string_view path);

}  // namespace headrace::io
