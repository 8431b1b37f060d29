// Adds to an error what the user needs to find its cause.
#pragma once

#include <string_view>

#include "core/error.h"
#include "op/spec.h"

namespace headrace {

// Names the operator, the `subject` that it was working on, if any, and the user's Python lines.
Error blame(const OpSpec& spec, const Error& error, std::string_view subject = {});

}  // namespace headrace
