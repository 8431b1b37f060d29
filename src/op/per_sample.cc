#include "op/per_sample.h"

#include "core/convert.h"

namespace headrace {
namespace {

template <class Stored>
ArgValue elements_of(const View& tensor) {
  return visit_dtype(tensor.dtype, [&]<class T>(T) -> ArgValue {
    const T* data = tensor.as<const T>();
    if (tensor.shape.volume() == 1) return convert<Stored>(data[0]);
    std::vector<Stored> list(tensor.shape.volume());
    for (size_t i = 0; i < list.size(); i++) list[i] = convert<Stored>(data[i]);
    return list;
  });
}

}  // namespace

ArgValue read_argument(const View& tensor, ArgType type, std::string_view name) {
  try {
    if (is_floating(tensor.dtype)) {
      ArgValue value = convert_argument(elements_of<float>(tensor), type);
      // That has refused fractions, but a float has too few digits for a large integer.
      if (type.kind != ArgKind::kInt || tensor.dtype != DType::kFloat64) return value;
    }
    return convert_argument(elements_of<int64_t>(tensor), type);
  } catch (const Error& error) {
    fail("argument `{}`: {}", name, error.what());
  }
}

}  // namespace headrace
