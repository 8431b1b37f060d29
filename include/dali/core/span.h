// A pointer and a count. Unlike std::span's, the count is signed.
#pragma once

#include <type_traits>

#include "dali/core/host_dev.h"
#include "dali/glue/config.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

using span_extent_t = std::ptrdiff_t;
constexpr span_extent_t dynamic_extent = -1;

template <class T, span_extent_t kExtent = dynamic_extent>
class span {
 public:
  using element_type = T;
  using value_type = std::remove_cv_t<T>;
  using index_type = span_extent_t;
  using pointer = T*;
  using reference = T&;
  using iterator = T*;
  using const_iterator = const T*;
  static constexpr span_extent_t extent = kExtent;

  constexpr span() = default;
  DALI_HOST_DEV constexpr span(T* first, span_extent_t count) : first_(first), count_(count) {}

  template <class End, class = std::enable_if_t<std::is_same_v<End, T>>>
  DALI_HOST_DEV constexpr span(T* first, End* end) : span(first, end - first) {}

  template <class U, span_extent_t kOther,
            class = std::enable_if_t<std::is_same_v<const U, T> || std::is_same_v<U, T>>>
  DALI_HOST_DEV constexpr span(const span<U, kOther>& other) : span(other.data(), other.size()) {}

  DALI_HOST_DEV constexpr T* data() const { return first_; }
  DALI_HOST_DEV constexpr span_extent_t size() const { return count_; }
  DALI_HOST_DEV constexpr span_extent_t size_bytes() const { return count_ * sizeof(T); }
  DALI_HOST_DEV constexpr bool empty() const { return count_ == 0; }
  DALI_HOST_DEV constexpr T* begin() const { return first_; }
  DALI_HOST_DEV constexpr T* end() const { return first_ + count_; }
  DALI_HOST_DEV constexpr const T* cbegin() const { return begin(); }
  DALI_HOST_DEV constexpr const T* cend() const { return end(); }
  DALI_HOST_DEV constexpr T& operator[](span_extent_t i) const { return first_[i]; }
  DALI_HOST_DEV constexpr T& front() const { return first_[0]; }
  DALI_HOST_DEV constexpr T& back() const { return first_[count_ - 1]; }

  template <class U, span_extent_t kOther>
  DALI_HOST_DEV constexpr bool operator==(span<U, kOther> other) const {
    span_extent_t same = 0;
    while (same < count_ && same < other.size() && first_[same] == other[same]) same++;
    return same == count_ && same == other.size();
  }
  template <class U, span_extent_t kOther>
  DALI_HOST_DEV constexpr bool operator!=(span<U, kOther> other) const {
    return !(*this == other);
  }

 private:
  T* first_ = nullptr;
  span_extent_t count_ = 0;
};

template <span_extent_t kExtent = dynamic_extent, class T>
DALI_HOST_DEV constexpr span<T, kExtent> make_span(T* first, span_extent_t count) {
  return {first, count};
}

template <span_extent_t kExtent, class T>
DALI_HOST_DEV constexpr span<T, kExtent> make_span(T* first) {
  return {first, kExtent};
}

template <class T, size_t N>
DALI_HOST_DEV constexpr span<T, N> make_span(T (&items)[N]) {
  return {items, N};
}

DALI_NO_EXEC_CHECK
template <class Items>
DALI_HOST_DEV constexpr auto make_span(Items&& items)
    -> span<std::remove_pointer_t<decltype(items.data())>> {
  return {items.data(), static_cast<span_extent_t>(items.size())};
}

template <span_extent_t kExtent = dynamic_extent, class T>
DALI_HOST_DEV constexpr span<const T, kExtent> make_cspan(const T* first, span_extent_t count) {
  return {first, count};
}

template <class Items>
DALI_HOST_DEV constexpr auto make_cspan(Items&& items) {
  return span<const typename decltype(make_span(items))::value_type>(make_span(items));
}

}  // namespace HEADRACE_HEADERS
}  // namespace dali
