#include "core/dali_version.h"

#include <cstdlib>
#include <string_view>

#include "core/error.h"

namespace headrace {

std::optional<DaliVersion> chosen_dali_version() {
  const char* setting = std::getenv("HEADRACE_DALI_VERSION");
  const std::string_view version = setting == nullptr ? "" : setting;
  if (version.empty()) return std::nullopt;
  if (version == "1.53" || version == "1.53.0") return DaliVersion::k1_53;
  if (version == "2.4" || version == "2.4.0") return DaliVersion::k2_4;
  fail(ErrorKind::kValue, R"(HEADRACE_DALI_VERSION must be "1.53" or "2.4", got "{}")", version);
}

}  // namespace headrace
