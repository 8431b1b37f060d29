// Links C++ types to DALIDataType.
#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "dali/core/common.h"
#include "dali/core/dali_data_type.h"
#include "dali/core/float16.h"
#include "dali/core/tensor_layout.h"
#include "dali/core/util.h"
#include "dali/pipeline/data/backend.h"

#define DALI_INTEGRAL_TYPES uint8_t, int8_t, uint16_t, int16_t, uint32_t, int32_t, uint64_t, int64_t
#define DALI_NUMERIC_TYPES DALI_INTEGRAL_TYPES, float, double
#define DALI_NUMERIC_TYPES_FP16 DALI_NUMERIC_TYPES, ::dali::float16

namespace dali {
inline namespace HEADRACE_HEADERS {

using DALIDataType = daliDataType_t;

struct NoType {};

template <class T>
struct type2id;

namespace glue {
template <DALIDataType kId>
struct TypeOf;
}  // namespace glue

template <DALIDataType kId>
using id2type = typename glue::TypeOf<kId>::type;

// The using-declaration gives the spelling of earlier releases, such as dali::DALI_UINT8.
#define HEADRACE_TYPE(kId, Type)                                         \
  using ::kId;                                                           \
  template <>                                                            \
  struct type2id<Type> : std::integral_constant<DALIDataType, ::kId> {}; \
  template <>                                                            \
  struct glue::TypeOf<::kId> {                                           \
    using type = Type;                                                   \
  }
HEADRACE_TYPE(DALI_NO_TYPE, NoType);
HEADRACE_TYPE(DALI_UINT8, uint8_t);
HEADRACE_TYPE(DALI_UINT16, uint16_t);
HEADRACE_TYPE(DALI_UINT32, uint32_t);
HEADRACE_TYPE(DALI_UINT64, uint64_t);
HEADRACE_TYPE(DALI_INT8, int8_t);
HEADRACE_TYPE(DALI_INT16, int16_t);
HEADRACE_TYPE(DALI_INT32, int32_t);
HEADRACE_TYPE(DALI_INT64, int64_t);
HEADRACE_TYPE(DALI_FLOAT16, float16);
HEADRACE_TYPE(DALI_FLOAT, float);
HEADRACE_TYPE(DALI_FLOAT64, double);
HEADRACE_TYPE(DALI_BOOL, bool);
HEADRACE_TYPE(DALI_STRING, std::string);
HEADRACE_TYPE(DALI_BOOL_VEC, std::vector<bool>);
HEADRACE_TYPE(DALI_INT_VEC, std::vector<int>);
HEADRACE_TYPE(DALI_STRING_VEC, std::vector<std::string>);
HEADRACE_TYPE(DALI_FLOAT_VEC, std::vector<float>);
HEADRACE_TYPE(DALI_IMAGE_TYPE, DALIImageType);
HEADRACE_TYPE(DALI_DATA_TYPE, DALIDataType);
HEADRACE_TYPE(DALI_INTERP_TYPE, DALIInterpType);
HEADRACE_TYPE(DALI_TENSOR_LAYOUT, TensorLayout);
HEADRACE_TYPE(DALI_TENSOR_LAYOUT_VEC, std::vector<TensorLayout>);
HEADRACE_TYPE(DALI_DATA_TYPE_VEC, std::vector<DALIDataType>);
#undef HEADRACE_TYPE

constexpr bool IsFloatingPoint(DALIDataType type) { return daliDataTypeIsFloatingPoint(type); }
constexpr bool IsIntegral(DALIDataType type) { return daliDataTypeIsIntegral(type); }
constexpr bool IsSigned(DALIDataType type) { return daliDataTypeIsSigned(type); }
constexpr bool IsUnsigned(DALIDataType type) { return daliDataTypeIsUnsigned(type); }
constexpr bool IsEnum(DALIDataType type) { return daliDataTypeIsEnum(type); }

namespace glue {

// Any other type can be kept in a plugin's own tensors. Its number holds only its size.
template <class T, class = void>
constexpr auto kTypeId = static_cast<DALIDataType>(DALI_CUSTOM_TYPE_START + sizeof(T));
template <class T>
inline constexpr DALIDataType kTypeId<T, std::void_t<decltype(type2id<T>::value)>> =
    type2id<T>::value;

inline const char* type_name(DALIDataType type) {
  const char* name = daliDataTypeName(type);
  return name == nullptr ? "a type of the plugin's own" : name;
}

template <class T>
void check_type(DALIDataType actual) {
  constexpr DALIDataType kWanted = kTypeId<std::remove_cv_t<T>>;
  if (actual == kWanted) return;
  fail("the data is %s, and cannot be accessed as %s", type_name(actual), type_name(kWanted));
}

}  // namespace glue

class TypeInfo {
 public:
  constexpr TypeInfo() = default;
  constexpr explicit TypeInfo(DALIDataType id) : id_(id) {}

  template <class T>
  static constexpr TypeInfo Create() {
    return TypeInfo(glue::kTypeId<std::remove_cv_t<T>>);
  }

  constexpr DALIDataType id() const { return id_; }
  std::string_view name() const { return glue::type_name(id_); }

  // Of one element; 0 for a type that tensors cannot hold.
  constexpr size_t size() const {
    constexpr size_t kSizes[] = {1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8, 1};
    if (id_ >= DALI_UINT8 && id_ <= DALI_BOOL) return kSizes[id_];
    if (IsEnum(id_)) return sizeof id_;
    return id_ > DALI_CUSTOM_TYPE_START ? id_ - DALI_CUSTOM_TYPE_START : 0;
  }

  constexpr bool operator==(const TypeInfo& other) const { return id_ == other.id_; }
  constexpr bool operator!=(const TypeInfo& other) const { return id_ != other.id_; }

  // Copies elements: at once within the host, and else on the stream.
  template <class To, class From>
  void Copy(void* to, const void* from, Index count, cudaStream_t stream,
            bool /*prefer_kernel*/ = false) const {
    glue::copy(to, from, count * size(), glue::kOnGpu<To> || glue::kOnGpu<From>, stream);
  }

  // The pointers say which GPUs they are on.
  template <class To, class From>
  void Copy(void* to, std::optional<int> /*to_device*/, const void* from,
            std::optional<int> /*from_device*/, Index count, cudaStream_t stream,
            bool /*prefer_kernel*/ = false) const {
    Copy<To, From>(to, from, count, stream);
  }

  // Copies many pieces. A side that is given as one pointer holds them back to back.
  template <class To, class From>
  void Copy(void** to, const void** from, const Index* counts, int pieces, cudaStream_t stream,
            bool /*prefer_kernel*/ = false) const {
    for (int i = 0; i < pieces; i++) Copy<To, From>(to[i], from[i], counts[i], stream);
  }

  template <class To, class From>
  void Copy(void* to, const void** from, const Index* counts, int pieces, cudaStream_t stream,
            bool /*prefer_kernel*/ = false) const {
    auto* next = static_cast<char*>(to);
    for (int i = 0; i < pieces; next += counts[i++] * size()) {
      Copy<To, From>(next, from[i], counts[i], stream);
    }
  }

  template <class To, class From>
  void Copy(void** to, const void* from, const Index* counts, int pieces, cudaStream_t stream,
            bool /*prefer_kernel*/ = false) const {
    const auto* next = static_cast<const char*>(from);
    for (int i = 0; i < pieces; next += counts[i++] * size()) {
      Copy<To, From>(to[i], next, counts[i], stream);
    }
  }

 private:
  DALIDataType id_ = DALI_NO_TYPE;
};

class TypeTable {
 public:
  template <class T>
  static constexpr DALIDataType GetTypeId() {
    return TypeInfo::Create<T>().id();
  }

  template <class T>
  static std::string_view GetTypeName() {
    return TypeInfo::Create<T>().name();
  }

  template <class T>
  static const TypeInfo& GetTypeInfo() {
    static constexpr TypeInfo kInfo = TypeInfo::Create<T>();
    return kInfo;
  }

  // Null unless the type is built in.
  static const TypeInfo* TryGetTypeInfo(DALIDataType type) {
    static constexpr auto kInfos = [] {
      std::array<TypeInfo, DALI_NUM_BUILTIN_TYPES + 1> infos;
      for (int id = 0; id < DALI_NUM_BUILTIN_TYPES; id++)
        infos[id + 1] = TypeInfo(DALIDataType(id));
      return infos;
    }();
    return daliDataTypeName(type) == nullptr ? nullptr : &kInfos[type + 1];
  }

  static const TypeInfo& GetTypeInfo(DALIDataType type) {
    const TypeInfo* info = TryGetTypeInfo(type);
    if (info == nullptr) glue::fail("%d is not a built-in type", static_cast<int>(type));
    return *info;
  }
};

template <class T>
constexpr bool IsType(DALIDataType type) {
  return type == TypeTable::GetTypeId<T>();
}
template <class T>
constexpr bool IsType(const TypeInfo& type) {
  return IsType<T>(type.id());
}
constexpr bool IsValidType(DALIDataType type) { return type != DALI_NO_TYPE; }
constexpr bool IsValidType(const TypeInfo& type) { return IsValidType(type.id()); }

inline std::string_view TypeName(DALIDataType type) { return glue::type_name(type); }

template <class... Types>
std::string ListTypeNames() {
  return make_string_delim(", ", TypeTable::GetTypeName<Types>()...);
}

}  // namespace HEADRACE_HEADERS
}  // namespace dali

inline std::string to_string(daliDataType_t type) { return ::dali::glue::type_name(type); }
inline std::ostream& operator<<(std::ostream& out, daliDataType_t type) {
  return out << ::dali::glue::type_name(type);
}

namespace dali {
inline namespace HEADRACE_HEADERS {
using ::to_string;
}  // namespace HEADRACE_HEADERS
}  // namespace dali
