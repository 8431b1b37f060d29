// Which release of DALI to follow, in the few places where they differ.
#pragma once

#include <optional>

namespace headrace {

enum class DaliVersion { k1_53, k2_4 };

// What HEADRACE_DALI_VERSION says now. If nothing is chosen, results are those of 1.53.
std::optional<DaliVersion> chosen_dali_version();

}  // namespace headrace
