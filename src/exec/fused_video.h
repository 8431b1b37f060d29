// Carries out a chain that begins with the decoding of a clip.
#pragma once

#include <memory>

#include "graph/chain.h"

namespace headrace {

std::unique_ptr<Operator> make_video_operator(Chain chain);

}  // namespace headrace
