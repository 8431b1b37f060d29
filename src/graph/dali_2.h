// What DALI 2.4 does otherwise than 1.53, whose defaults our schemas have. A spec carries each
// difference as an argument or in its schema's name, so it means the same wherever it is built.
#pragma once

#include <optional>
#include <span>

#include "core/dali_version.h"
#include "op/spec.h"

namespace headrace::dali_2 {

// Gives the arguments that the spec leaves out 2.4's defaults.
void add_defaults(OpSpec& spec);

// For a call in a user's program: those defaults, and 2.4's name for a hidden operator.
void follow_if_chosen(OpSpec& spec);

// Keeps the meaning of the spec for a reader that adds those defaults and knows only those names.
void prepare_to_save(OpSpec& spec);

// The version that these specs must come from, if they use what only one of the two has.
std::optional<DaliVersion> evident_version(std::span<const OpSpec> specs);

}  // namespace headrace::dali_2
