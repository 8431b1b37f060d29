// Paths. They are bytes, in no particular encoding.
#pragma once

#include <string>
#include <string_view>

namespace headrace::io {

// With its last slash, and with an HTTP URL's query; empty for a bare name.
std::string folder_of(std::string_view path);

// `name` as seen from `folder`; just `name` if that is absolute or a URL, or `folder` is empty.
std::string join_path(std::string_view folder, std::string_view name);

// Where the first part of `path` after `from` ends that is named like a zip archive, or npos.
size_t end_of_archive_name(std::string_view path, size_t from = 0);

// Throws if the system would take `path` for another one.
void check_path(std::string_view path);

// Throws if `path` is a URL, since those are only read.
void check_writable(std::string_view path);

// Whether the cause lies with the system or the storage, and not with one file.
bool is_transient(int error_number);

// Throws "cannot <action> <path>: <what `error_number` means>".
[[noreturn]] void fail_on_path(std::string_view action, std::string_view path, int error_number);

}  // namespace headrace::io
