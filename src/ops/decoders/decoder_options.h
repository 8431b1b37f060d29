// The input and the arguments that all image decoders share.
#pragma once

#include "codecs/image.h"
#include "op/sample.h"
#include "op/schema_builder.h"

namespace headrace {

constexpr const char* kEncodedImage =
    "The bytes of a JPEG, PNG, BMP, TIFF, WebP, PNM or JPEG 2000 file.";

// Include it before declaring further inputs. A decoder's `plan` calls `whole_image`, narrows the
// window and returns `declare_image`.
struct DecoderOptions {
  static constexpr bool kExperimental = false;

  ImageType output_type = ImageType::kRgb;
  bool use_fast_idct = false;

  static void describe(Schema<DecoderOptions>& s);

  // Reads the header of the image that is the sample's first input.
  codecs::DecodeParams whole_image(const Sample& sample) const;
};

// Takes the place of DecoderOptions in `experimental.decoders`.
struct ExperimentalDecoderOptions {
  static constexpr bool kExperimental = true;

  DecoderOptions common;
  bool adjust_orientation = true;
  DType dtype = DType::kUint8;

  static void describe(Schema<ExperimentalDecoderOptions>& s);
  void init(const Node& node) const;
  codecs::DecodeParams whole_image(const Sample& sample) const;
};

// Declares the output and returns `params`, whose window must be inside the image and not empty.
codecs::DecodeParams declare_image(Sample& sample, const codecs::DecodeParams& params);

}  // namespace headrace
