#include "op/argument.h"

#include <cmath>
#include <limits>

namespace headrace {
namespace {

template <class T>
constexpr bool kIsList = false;
template <class T>
constexpr bool kIsList<std::vector<T>> = true;

std::string_view name_of(ArgKind kind) {
  switch (kind) {
    case ArgKind::kBool: return "bool";
    case ArgKind::kInt: return "int";
    case ArgKind::kFloat: return "float";
    case ArgKind::kString: return "str";
    case ArgKind::kLayout: return "layout str";
    case ArgKind::kDType: return "DALIDataType";
    case ArgKind::kImageType: return "DALIImageType";
    case ArgKind::kInterpolation: return "DALIInterpType";
  }
  return "?";
}

bool is_enumerator(int64_t value, ArgKind kind) {
  const auto within = [value](auto first, auto last) {
    return value >= static_cast<int64_t>(first) && value <= static_cast<int64_t>(last);
  };
  switch (kind) {
    case ArgKind::kDType: return within(DType::kNone, DType::kBool);
    case ArgKind::kImageType: return within(ImageType::kRgb, ImageType::kAny);
    case ArgKind::kInterpolation: return within(Interpolation::kNearest, Interpolation::kGaussian);
    default: return true;
  }
}

// DALI's tensors can hold a DALIImageType, a DALIDataType or a DALIInterpType. Ours hold its
// number.
bool is_enum_type(int64_t dtype) { return dtype >= 20 && dtype <= 22; }

template <class To, class From>
To convert_element(const From& value, ArgKind kind) {
  if constexpr (std::is_same_v<To, std::string> != std::is_same_v<From, std::string>) {
    if constexpr (std::is_same_v<From, std::string>) {
      fail(ErrorKind::kValue, "expected {}, got \"{}\"", name_of(kind), value);
    } else {
      fail(ErrorKind::kValue, "expected {}, got {}", name_of(kind), value);
    }
  } else if constexpr (std::is_same_v<To, int64_t>) {
    bool fits = true;
    if constexpr (std::is_same_v<From, float>) {
      fits = value == std::trunc(value) && std::abs(value) < 0x1p63f;
    }
    if (fits && kind == ArgKind::kDType && is_enum_type(static_cast<int64_t>(value))) {
      return static_cast<int64_t>(DType::kInt32);
    }
    if (!fits || !is_enumerator(static_cast<int64_t>(value), kind)) {
      fail(ErrorKind::kValue, "expected {}, got {}", name_of(kind), value);
    }
    return static_cast<int64_t>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class To>
ArgValue convert_to(const ArgValue& value, ArgType type) {
  return std::visit(
      [type]<class From>(const From& from) -> ArgValue {
        if constexpr (kIsList<From>) {
          using Element = typename From::value_type;
          if (!type.is_list && from.size() != 1) {
            fail(ErrorKind::kValue, "expected one {}, got {} values", type, from.size());
          }
          if (!type.is_list) return convert_element<To, Element>(from[0], type.kind);
          std::vector<To> list;
          list.reserve(from.size());
          for (const Element& item : from) list.push_back(convert_element<To>(item, type.kind));
          return list;
        } else {
          To scalar = convert_element<To>(from, type.kind);
          if (type.is_list) return std::vector<To>{std::move(scalar)};
          return scalar;
        }
      },
      value);
}

}  // namespace

std::string to_string(ArgType type) {
  return (type.is_list ? "list of " : "") + std::string(name_of(type.kind));
}

ArgValue convert_argument(const ArgValue& value, ArgType type) {
  switch (type.kind) {
    case ArgKind::kBool: return convert_to<bool>(value, type);
    case ArgKind::kFloat: return convert_to<float>(value, type);
    case ArgKind::kString:
    case ArgKind::kLayout: return convert_to<std::string>(value, type);
    default: return convert_to<int64_t>(value, type);
  }
}

int narrow_to_int(int64_t value) {
  if (value < std::numeric_limits<int>::min() || value > std::numeric_limits<int>::max()) {
    fail(ErrorKind::kValue, "{} does not fit in 32 bits", value);
  }
  return static_cast<int>(value);
}

}  // namespace headrace
