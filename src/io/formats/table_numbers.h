// The numbers in a table's cells, as spreadsheets and data frames write them in any locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace headrace::io {

// With a decimal point or comma. True and false, in any case, are 1 and 0.
std::optional<double> to_real(std::string_view cell);

// The same for a whole number, which is exact in all 64 bits unless it is written as "3.0".
std::optional<int64_t> to_integer(std::string_view cell);

// "1,250" may be a fraction or more than a thousand, which only a table's other cells can settle.
class DecimalMarks {
 public:
  // A point is in doubt too where the table suggests such a locale, or must hold integers.
  void add(std::string_view number, bool doubts_points);

  // Throws unless all numbers were read as they were meant.
  void check() const;

 private:
  struct Mark {
    std::string example;
    bool is_decimal = false;
  };
  Mark point_, comma_;
};

}  // namespace headrace::io
