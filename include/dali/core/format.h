// Builds text from anything that a stream can print.
#pragma once

#include <array>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

#include "dali/glue/config.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

template <class T>
std::ostream& operator<<(std::ostream& out, const std::vector<T>& items);
template <class T, size_t N>
std::ostream& operator<<(std::ostream& out, const std::array<T, N>& items);

template <class Items, class Separator = const char*>
std::ostream& join(std::ostream& out, const Items& items, const Separator& separator = ", ") {
  size_t printed = 0;
  for (const auto& item : items) (printed++ == 0 ? out : out << separator) << item;
  return out;
}

template <class T>
std::ostream& operator<<(std::ostream& out, const std::vector<T>& items) {
  return join(out, items);
}
template <class T, size_t N>
std::ostream& operator<<(std::ostream& out, const std::array<T, N>& items) {
  return join(out, items);
}

template <class... Parts>
void print([[maybe_unused]] std::ostream& out, const Parts&... parts) {
  (static_cast<void>(out << parts), ...);
}

template <class Separator, class... Parts>
void print_delim([[maybe_unused]] std::ostream& out, [[maybe_unused]] const Separator& separator,
                 const Parts&... parts) {
  [[maybe_unused]] size_t printed = 0;
  (static_cast<void>((printed++ == 0 ? out : out << separator) << parts), ...);
}

namespace glue {

// String literals of all lengths count as one type, so that messages share their compiled code.
template <class Part>
using PartType = std::conditional_t<std::is_array_v<Part>, std::decay_t<const Part>, Part>;

template <class... Parts>
__attribute__((noinline)) std::string print_to_string(const Parts&... parts) {
  std::ostringstream text;
  ::dali::print(text, parts...);
  return text.str();
}

}  // namespace glue

template <class... Parts>
std::string make_string(const Parts&... parts) {
  return glue::print_to_string<glue::PartType<Parts>...>(parts...);
}

template <class Separator, class... Parts>
std::string make_string_delim(const Separator& separator, const Parts&... parts) {
  std::ostringstream text;
  ::dali::print_delim(text, separator, parts...);
  return text.str();
}

}  // namespace HEADRACE_HEADERS
}  // namespace dali
