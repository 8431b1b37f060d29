// Reads a text file of any size line by line, in little memory.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace headrace::io {

// Lines end in LF, CR LF or CR, and come without that end or a UTF-8 byte order mark. UTF-16 and
// binary files are refused. An Error from `visit` gains the path and the line's number.
void for_each_line(const std::string& path, const std::function<void(std::string_view)>& visit);

}  // namespace headrace::io
