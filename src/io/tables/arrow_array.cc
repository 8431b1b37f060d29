#include "io/tables/arrow_array.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/ascii.h"
#include "core/convert.h"
#include "core/error.h"

namespace headrace::io {
namespace {

constexpr std::array<std::string_view, 5> kKindNames{"null", "", "bytes", "text", "file"};

bool has_null(const ArrowArray& array, int64_t begin, int64_t end) {
  const auto* is_valid = static_cast<const uint8_t*>(array.buffers[0]);
  if (array.null_count == 0 || is_valid == nullptr) return false;
  for (int64_t i = array.offset + begin; i < array.offset + end; i++) {
    if ((is_valid[i / 8] >> i % 8 & 1) == 0) return true;
  }
  return false;
}

const int64_t* offsets_of(const ArrowArray& array) {
  return static_cast<const int64_t*>(array.buffers[1]) + array.offset;
}

}  // namespace

ColumnType ColumnType::from_text(std::string_view text) {
  ColumnType type;
  for (size_t comma = 0; (comma = text.find(',')) != text.npos; text.remove_prefix(comma + 1)) {
    type.lists.push_back(parse_number<int64_t>(text.substr(0, comma)).value_or(-1));
  }
  if (const auto* name = std::ranges::find(kKindNames, text); name != kKindNames.end()) {
    type.kind = static_cast<Kind>(name - kKindNames.begin());
    return type;
  }
  type.kind = kNumber;
  while (to_string(type.dtype) != text) {
    require(type.dtype != DType::kBool, "\"{}\" is no type of a column", text);
    type.dtype = static_cast<DType>(static_cast<int>(type.dtype) + 1);
  }
  return type;
}

std::string ColumnType::to_text() const {
  std::string text;
  for (const int64_t length : lists) text += fmt::format("{},", length);
  return text.append(kind == kNumber ? to_string(dtype) : kKindNames[kind]);
}

// Writers choose each file's types from its values, so whole numbers in one file may be fractions
// in the next, and a column that is empty has no type at all.
std::optional<ColumnType> ColumnType::joined_with(const ColumnType& other) const {
  if (kind == kNull && lists.rank() <= other.lists.rank()) return other;
  if (other.kind == kNull && other.lists.rank() <= lists.rank()) return *this;
  if (kind != other.kind || lists.rank() != other.lists.rank()) return std::nullopt;
  ColumnType joined = *this;
  for (int depth = 0; depth < lists.rank(); depth++) {
    if (lists[depth] != other.lists[depth]) joined.lists[depth] = -1;
  }
  if (dtype != other.dtype) {
    joined.dtype = is_floating(dtype) || is_floating(other.dtype) ? DType::kFloat64 : DType::kInt64;
  }
  return joined;
}

std::optional<Cell> Cell::at(const ArrowArray& column, const ColumnType& type, int64_t row) {
  if (has_null(column, row, row + 1)) return std::nullopt;
  Cell cell{{}, &column, row};
  int64_t end = row + 1;
  for (const int64_t fixed : type.lists) {
    const int64_t* offsets = offsets_of(*cell.values);
    const bool is_empty = cell.first == end;
    const int64_t length =
        is_empty ? std::max<int64_t>(fixed, 0) : offsets[cell.first + 1] - offsets[cell.first];
    for (int64_t i = cell.first; i < end; i++) {
      require(offsets[i + 1] - offsets[i] == length,
              "it holds lists of {} and of {} values, which make no array", length,
              offsets[i + 1] - offsets[i]);
    }
    cell.shape.push_back(length);
    cell.first = is_empty ? 0 : offsets[cell.first];
    end = is_empty ? 0 : offsets[end];
    cell.values = cell.values->children[0];
    require(!has_null(*cell.values, cell.first, end), "it holds a list with a null in it");
  }
  return cell;
}

const void* Cell::numbers(DType dtype) const {
  return static_cast<const char*>(values->buffers[1]) + (values->offset + first) * size_of(dtype);
}

std::string_view Cell::string(int64_t i) const {
  const int64_t* offsets = offsets_of(*values) + first + i;
  return {static_cast<const char*>(values->buffers[2]) + offsets[0],
          static_cast<size_t>(offsets[1] - offsets[0])};
}

Scalar Cell::scalar(const ColumnType& type) const {
  if (type.kind != ColumnType::kNumber) return std::string(string(0));
  Scalar result;
  visit_dtype(type.dtype, [&]<class T>(T) {
    const T number = *static_cast<const T*>(numbers(type.dtype));
    if (std::is_integral_v<T> && convert<int64_t>(number) < INT64_MAX) {
      result = convert<int64_t>(number);
    } else {
      result = convert<double>(number);
    }
  });
  return result;
}

}  // namespace headrace::io
