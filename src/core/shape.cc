#include "core/shape.h"

namespace headrace {

void Shape::too_many_axes() { fail(ErrorKind::kValue, "a tensor has at most {} axes", kMaxRank); }

std::string to_string(const Shape& shape) {
  std::string text;
  for (const int64_t extent : shape) text += (text.empty() ? "" : "x") + std::to_string(extent);
  return text.empty() ? "scalar" : text;
}

}  // namespace headrace
