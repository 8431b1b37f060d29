// Walks a JSON file of any size whose bulk is in arrays, holding little more than one element.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace headrace::io {

// This many bytes after an element may be read, as SIMD parsers do.
constexpr size_t kJsonPadding = 64;

// Calls `visit(key, element)` with the text of each element of each array in the file's outermost
// object. Only brackets and quotes are checked inside an element. An Error from `visit` gains the
// path and the element's position.
void for_each_array_element(const std::string& path,
                            const std::function<void(std::string_view, std::string_view)>& visit);

}  // namespace headrace::io
