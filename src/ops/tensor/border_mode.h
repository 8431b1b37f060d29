// The argument `border_mode`, which has OpenCV's names for what lies outside an image.
#pragma once

#include <string_view>

#include "core/error.h"
#include "kernels/common/border.h"

namespace headrace {

inline kernels::Border border_named(std::string_view name) {
  using enum kernels::Border;
  if (name == "constant") return kConstant;
  if (name == "replicate") return kClamp;
  if (name == "reflect") return kReflect;
  if (name == "reflect_101") return kMirror;
  if (name == "wrap") return kWrap;
  fail(ErrorKind::kValue,
       R"(`border_mode` must be "constant", "replicate", "reflect", "reflect_101" or "wrap", )"
       R"(and is "{}")",
       name);
}

}  // namespace headrace
