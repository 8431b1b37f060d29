// The arguments that all readers share.
#pragma once

#include "op/sampler.h"
#include "op/schema_builder.h"

namespace headrace {

// Declares the sharding, shuffling and padding arguments. Only some of DALI's readers have
// `shuffle_after_epoch`, so a reader declares that one itself.
struct ReaderOptions : SamplingOptions {
  static void describe(Schema<ReaderOptions>& s);
};

}  // namespace headrace
