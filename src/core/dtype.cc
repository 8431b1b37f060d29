#include "core/dtype.h"

namespace headrace {

std::string_view to_string(DType dtype) {
  constexpr std::string_view kNames[] = {"uint8",   "uint16",  "uint32",  "uint64",
                                         "int8",    "int16",   "int32",   "int64",
                                         "float16", "float32", "float64", "bool"};
  return is_element_type(dtype) ? kNames[static_cast<int>(dtype)] : "no type";
}

}  // namespace headrace
