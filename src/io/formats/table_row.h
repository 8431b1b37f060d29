// One row of a table as a spreadsheet saves it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::io {

// The cells without their quotes and surrounding spaces, and without empty ones at the end. Nothing
// if a quote is left open or is followed by more text.
std::optional<std::vector<std::string>> split_row(std::string_view row, char separator);

}  // namespace headrace::io
