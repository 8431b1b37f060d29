// A vector that is expected to stay short. It is for the host, and always uses the heap.
#pragma once

#include <utility>
#include <vector>

#include "dali/glue/config.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

template <class T, size_t kExpectedSize>
class SmallVector : public std::vector<T> {
 public:
  using std::vector<T>::vector;
  using std::vector<T>::operator=;
  SmallVector() = default;
  SmallVector(std::vector<T> items) : std::vector<T>(std::move(items)) {}
  SmallVector(const T* first, size_t count) : std::vector<T>(first, first + count) {}

  std::vector<T> to_vector() const { return *this; }
  void insert_at(size_t index, const T& item) { this->insert(this->begin() + index, item); }
  void erase_at(size_t index, size_t count = 1) {
    this->erase(this->begin() + index, this->begin() + index + count);
  }
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali
