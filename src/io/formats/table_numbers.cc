#include "io/formats/table_numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/error.h"
#include "io/formats/text.h"

namespace headrace::io {
namespace {

template <class T>
std::optional<T> whole_cell_as(std::string_view cell) {
  const bool has_plus = cell.starts_with('+') && !cell.starts_with("+-");
  const char* end = cell.data() + cell.size();
  T value{};
  const auto [stop, error] = std::from_chars(cell.data() + has_plus, end, value);
  return stop == end && error == std::errc() ? std::optional(value) : std::nullopt;
}

bool may_group_thousands(std::string_view number, size_t mark) {
  const size_t first = number.find_first_not_of("+-");
  return mark > first && mark - first <= 3 && number[first] != '0' && number.size() - mark == 4 &&
         number.find_first_of("eE") == std::string_view::npos;
}

}  // namespace

std::optional<double> to_real(std::string_view cell) {
  if (const auto value = whole_cell_as<double>(cell)) return value;
  std::string plain(cell);
  for (char& letter : plain) letter = letter == ',' ? '.' : ascii_lower(letter);
  if (plain == "true" || plain == "false") return plain == "true" ? 1 : 0;
  return whole_cell_as<double>(plain);
}

std::optional<int64_t> to_integer(std::string_view cell) {
  if (const auto value = whole_cell_as<int64_t>(cell)) return value;
  const std::optional<double> real = to_real(cell);
  if (!real || *real != std::trunc(*real) || std::abs(*real) >= 0x1p53) return std::nullopt;
  return static_cast<int64_t>(*real);
}

void DecimalMarks::add(std::string_view number, bool doubts_points) {
  const size_t place = number.find_first_of(".,");
  if (place == std::string_view::npos) return;
  const bool is_point = number[place] == '.';
  Mark& mark = is_point ? point_ : comma_;
  if (mark.example.empty()) mark.example = excerpt(number);
  mark.is_decimal |= (is_point && !doubts_points) || !may_group_thousands(number, place);
}

void DecimalMarks::check() const {
  constexpr const char* kFix = "save it with commas between columns and no thousands separators";
  require(point_.example.empty() || comma_.example.empty(),
          "its numbers have both points and commas, as {} and {} do; {}", point_.example,
          comma_.example, kFix);
  for (const Mark* mark : {&point_, &comma_}) {
    require(mark->example.empty() || mark->is_decimal,
            "the label {} may be a fraction or be in the thousands; {}", mark->example, kFix);
  }
}

}  // namespace headrace::io
