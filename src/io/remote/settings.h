// Reads the environment variables and small files that say how to reach storage.
#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace headrace::io {

using Seconds = std::chrono::duration<double>;

// The first of them that is set and not empty, or else `otherwise`.
std::string variable(std::initializer_list<const char*> names, std::string otherwise = "");

// Throws if it is set to anything but a number that is not negative.
std::optional<double> number_variable(const char* name);

// For how long a request is tried again.
Seconds storage_timeout();

// Empty if there is no such file.
std::string settings_file(const std::string& path);

// Of the text of an INI file; empty if it has no such key.
std::string ini_value(std::string_view text, std::string_view section, std::string_view key);

}  // namespace headrace::io
