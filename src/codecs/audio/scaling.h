// Changes the type of samples.
#pragma once

#include "kernels/copy/copy.h"

namespace headrace::codecs {

inline void scale_samples(const View& in, float factor, const View& out) {
  auto params = kernels::CopyParams::identity(in.shape);
  params.scale = {factor};
  params.shift = {0};
  kernels::copy({in, out, params});
}

}  // namespace headrace::codecs
