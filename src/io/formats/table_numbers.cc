#include "io/formats/table_numbers.h"

#include <algorithm>
#include <cmath>

#include "core/ascii.h"
#include "core/error.h"
#include "io/formats/text.h"

namespace headrace::io {
namespace {

bool may_group_thousands(std::string_view number, size_t mark) {
  const size_t first = number.find_first_not_of("+-");
  return mark > first && mark - first <= 3 && number[first] != '0' && number.size() - mark == 4 &&
         number.find_first_of("eE") == std::string_view::npos;
}

}  // namespace

std::optional<double> to_real(std::string_view cell) {
  if (const auto value = parse_number<double>(without_plus(cell))) return value;
  std::string plain = to_lower(cell);
  std::ranges::replace(plain, ',', '.');
  if (plain == "true" || plain == "false") return plain == "true" ? 1 : 0;
  return parse_number<double>(without_plus(plain));
}

std::optional<int64_t> to_integer(std::string_view cell) {
  if (const auto value = parse_number<int64_t>(without_plus(cell))) return value;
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
