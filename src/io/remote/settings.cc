#include "io/remote/settings.h"

#include <algorithm>
#include <cstdlib>

#include "core/ascii.h"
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
  const double number = parse_number<double>(text).value_or(-1);
  if (!(number >= 0 && number < 1e18)) {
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
    return read_all(*file);
  } catch (const Error& error) {
    fail(ErrorKind::kSystem, "{}", error.what());
  }
}

std::string ini_value(std::string_view text, std::string_view section, std::string_view key) {
  bool is_in_section = false;
  for (const std::string_view untrimmed : split_at('\n', text)) {
    const std::string_view line = trim(untrimmed);
    const size_t equals = line.find('=');
    if (line.starts_with('[')) {
      is_in_section = trim(line.substr(1, line.find(']') - 1)) == section;
    } else if (is_in_section && equals != line.npos && trim(line.substr(0, equals)) == key) {
      return std::string(trim(line.substr(equals + 1)));
    }
  }
  return "";
}

}  // namespace headrace::io
