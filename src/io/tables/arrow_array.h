// Arrow's C data interface, and the values in the few layouts that python/headrace/_storage/tables
// gives: numbers, bytes and lists with 64-bit offsets, and a struct of bytes and a path.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/dtype.h"
#include "core/shape.h"
#include "io/formats/scalar.h"

namespace headrace::io {

struct ArrowArray {
  int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ColumnType {
  enum Kind { kNull, kNumber, kBytes, kText, kFile };

  Shape lists;  // the length of the lists at each depth, or -1 where it varies
  Kind kind = kNull;
  DType dtype = DType::kUint8;

  // "<each length and a comma><null, bytes, text, file or NumPy's name>", as in "-1,4,float32".
  static ColumnType from_text(std::string_view text);
  std::string to_text() const;

  // One that holds the values of both, if there is any.
  std::optional<ColumnType> joined_with(const ColumnType& other) const;

  bool operator==(const ColumnType&) const = default;
};

// What one row has in one column: a run of `values`.
struct Cell {
  Shape shape;
  const ArrowArray* values = nullptr;
  int64_t first = 0;

  // Nothing if it is null. Throws if it holds nulls, or lists of different lengths.
  static std::optional<Cell> at(const ArrowArray& column, const ColumnType& type, int64_t row);

  const void* numbers(DType dtype) const;
  std::string_view string(int64_t i) const;

  // Of a cell that holds no list.
  Scalar scalar(const ColumnType& type) const;
};

}  // namespace headrace::io
