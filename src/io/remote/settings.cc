#include "io/remote/settings.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "core/error.h"
#include "core/limits.h"
#include "io/fs/local.h"

namespace headrace::io {

std::string variable(std::initializer_list<const char*> names, std::string otherwise) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return value;
  }
  return otherwise;
}

std::optional<double> number_variable(const char* name) {
  const std::string text = variable({name});
  if (text.empty()) return std::nullopt;
  double number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end || !(number >= 0 && number < 1e18)) {
    // Not kValue, or `on_error="skip"` would blame the sample.
    fail(ErrorKind::kSystem, "{} must be a number that is not negative, but is \"{}\"", name, text);
  }
  return number;
}

Seconds storage_timeout() {
  const double seconds = number_variable("HEADRACE_STORAGE_TIMEOUT").value_or(60);
  if (seconds == 0) fail(ErrorKind::kSystem, "HEADRACE_STORAGE_TIMEOUT must be more than 0");
  return Seconds(seconds);
}

std::string settings_file(const std::string& path) {
  if (local_file_system().stat(path) != EntryKind::kFile) return "";
  try {
    const auto file = local_file_system().open(path);
    check_limit(Limit::kHeaderBytes, file->size(), path);
    std::string text(file->size(), '\0');
    file->read(0, text);
    return text;
  } catch (const Error& error) {
    fail(ErrorKind::kSystem, "{}", error.what());
  }
}

std::string_view without_blanks(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string ini_value(std::string_view text, std::string_view section, std::string_view key) {
  bool is_in_section = false;
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size() - 1);
    const std::string_view line = without_blanks(text.substr(0, end + 1));
    text.remove_prefix(end + 1);
    const size_t equals = line.find('=');
    if (line.starts_with('[')) {
      is_in_section = without_blanks(line.substr(1, line.find(']') - 1)) == section;
    } else if (is_in_section && equals != line.npos &&
               without_blanks(line.substr(0, equals)) == key) {
      return std::string(without_blanks(line.substr(equals + 1)));
    }
  }
  return "";
}

}  // namespace headrace::io
