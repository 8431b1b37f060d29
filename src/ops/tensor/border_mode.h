// The argument `border_mode`, which has OpenCV's names for what lies outside an image.
#pragma once

#include <string_view>

#include "core/error.h"

namespace headrace {

// What each name means to one family of kernels.
template <class Border>
struct BorderModes {
  Border constant, replicate, reflect, reflect_101, wrap;

  Border named(std::string_view name) const {
    if (name == "constant") return constant;
    if (name == "replicate") return replicate;
    if (name == "reflect") return reflect;
    if (name == "reflect_101") return reflect_101;
    if (name == "wrap") return wrap;
    fail(ErrorKind::kValue,
         R"(`border_mode` must be "constant", "replicate", "reflect", "reflect_101" or "wrap", )"
         R"(and is "{}")",
         name);
  }
};

}  // namespace headrace
