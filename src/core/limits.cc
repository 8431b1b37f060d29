#include "core/limits.h"

#include <array>
#include <atomic>
#include <cstdlib>

#include "core/ascii.h"
#include "core/error.h"

namespace headrace {
namespace {

struct Setting {
  const char* variable;
  std::string_view unit;
  uint64_t standard;
};

// In the order of `Limit`.
constexpr std::array kSettings = {
    Setting{"HEADRACE_MAX_PIXELS", "pixels", uint64_t{1} << 29},
    Setting{"HEADRACE_MAX_RECORD_BYTES", "bytes", uint64_t{1} << 33},
    Setting{"HEADRACE_MAX_HEADER_BYTES", "bytes", uint64_t{1} << 24},
    Setting{"HEADRACE_MAX_NESTING", "levels", 256},
};

uint64_t read_setting(const Setting& setting) {
  const char* found = std::getenv(setting.variable);
  const std::string_view text = found != nullptr ? found : "";
  if (text.empty()) return setting.standard;
  const uint64_t value = parse_number<uint64_t>(text).value_or(0);
  if (value == 0) {
    fail(ErrorKind::kValue, "{} must be a positive whole number of {}, but is \"{}\"",
         setting.variable, setting.unit, text);
  }
  return value;
}

}  // namespace

uint64_t limit_of(Limit limit) {
  // Kept, since reading the environment races with a program that changes it. Zero is "not read".
  static std::array<std::atomic<uint64_t>, kSettings.size()> known{};
  const auto index = static_cast<size_t>(limit);
  if (known[index] == 0) known[index] = read_setting(kSettings[index]);
  return known[index];
}

void check_limit(Limit limit, uint64_t value, std::string_view what) {
  const uint64_t most = limit_of(limit);
  const Setting& setting = kSettings[static_cast<size_t>(limit)];
  require(value <= most, "{} has {} {}, over the limit of {}; set {} to allow more", what, value,
          setting.unit, most, setting.variable);
}

}  // namespace headrace
