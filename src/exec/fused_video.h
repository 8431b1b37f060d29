// Carries out, for a GPU, a chain that begins with the decoding of a clip.
#pragma once

#include <memory>

#include "graph/chain.h"

namespace headrace {

std::unique_ptr<Operator> make_mixed_video_operator(Chain chain);

}  // namespace headrace
