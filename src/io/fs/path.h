// Paths. They are bytes, in no particular encoding.
#pragma once

#include <string>
#include <string_view>

namespace headrace::io {

// With its last slash; empty for a bare name.
std::string folder_of(std::string_view path);

// `name` as seen from `folder`; just `name` if that is absolute or `folder` is empty.
std::string join_path(std::string_view folder, std::string_view name);

// Throws if the system would take `path` for another one.
void check_path(std::string_view path);

// Whether the cause lies with the system or the storage, and not with one file.
bool may_pass(int error_number);

// Throws "cannot <action> <path>: <what `error_number` means>".
[[noreturn]] void fail_on_path(std::string_view action, std::string_view path, int error_number);

}  // namespace headrace::io
