// Errors and structs on their way across the plugin ABI.
#pragma once

#include <algorithm>
#include <cstring>
#include <exception>
#include <span>
#include <string_view>

#include "core/error.h"
#include "headrace/plugin_abi.h"

namespace headrace::plugin {

// Each thread has one last error, which both sides set.
HeadraceStatus set_last_error(HeadraceStatus status, const char* message) noexcept;
HeadraceStatus set_last_error(const std::exception_ptr& exception) noexcept;
const char* last_error_message() noexcept;
Error take_last_error();
void clear_last_error();

[[noreturn]] void throw_status(HeadraceStatus status);

// Calls a function of the plugin's, and throws if that fails.
template <class Function, class... Args>
void call(Function* function, Args... args) {
  clear_last_error();
  if (const HeadraceStatus status = function(args...); status != HEADRACE_OK) throw_status(status);
}

// Does work that the plugin asked for, and lets no exception reach it.
template <class Work>
HeadraceStatus serve(Work&& work) noexcept {
  try {
    work();
    return HEADRACE_OK;
  } catch (...) {
    return set_last_error(std::current_exception());
  }
}

// A plugin's struct, with zeros for the fields that it is too old to have.
template <class Struct>
Struct read_struct(const Struct* from, std::string_view what) {
  require(from != nullptr, "{} is a null pointer", what);
  require(from->struct_size > sizeof from->struct_size, "{} has no `struct_size`", what);
  Struct whole{};
  std::memcpy(&whole, from, std::min(from->struct_size, sizeof whole));
  return whole;
}

template <class T>
std::span<const T> read_array(const T* data, int64_t count, std::string_view what) {
  require(count == 0 || (count > 0 && data != nullptr), "the list of {} is broken", what);
  return {data, static_cast<size_t>(count)};
}

inline std::string_view read_text(const char* text) { return text == nullptr ? "" : text; }
inline std::string_view read_text(HeadraceText text) {
  return text.data == nullptr ? "" : std::string_view(text.data, text.size);
}
inline HeadraceText lend_text(std::string_view text) { return {text.data(), text.size()}; }

}  // namespace headrace::plugin
