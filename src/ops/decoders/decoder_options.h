// The input and the arguments that all image decoders share.
#pragma once

#include "codecs/image.h"
#include "op/sample.h"
#include "op/schema_builder.h"

namespace headrace {

// Reads the header of the picture that is the sample's first input.
codecs::ImageInfo probe_input(const Sample& sample);

// Include it before declaring further inputs. A decoder's `plan` calls `probe_input`, chooses a
// window and returns `plan` of this group.
struct DecoderOptions {
  ImageType output_type = ImageType::kRgb;
  bool use_fast_idct = false;

  static void describe(Schema<DecoderOptions>& s);

  // Declares the output for `window`, which must be inside the picture and not empty.
  codecs::DecodeParams plan(Sample& sample, const codecs::ImageInfo& info,
                            const codecs::Window& window) const;
};

}  // namespace headrace
