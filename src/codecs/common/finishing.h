// Decoders give images as they are stored. A strided copy then turns them and changes their type.
#pragma once

#include <optional>

#include "codecs/common/image_info.h"
#include "kernels/copy/copy.h"

namespace headrace::codecs {

struct Finishing {
  DecodeParams stored;    // never `upright`, and of type uint8 or else that of the file
  kernels::CopyJob copy;  // its views lack their memory
};

// Nothing if a decoder can write what `params` ask for.
std::optional<Finishing> plan_finishing(const DecodeParams& params);

}  // namespace headrace::codecs
