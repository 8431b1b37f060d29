// What travels with a sample besides its shape and its data.
#pragma once

#include <string>

#include "dali/core/tensor_layout.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

class DALIMeta {
 public:
  DALIMeta() = default;
  explicit DALIMeta(const TensorLayout& layout) : layout_(layout) {}

  const TensorLayout& GetLayout() const { return layout_; }
  void SetLayout(const TensorLayout& layout) { layout_ = layout; }

  // Where the sample came from, such as a file's name.
  const std::string& GetSourceInfo() const { return source_; }
  void SetSourceInfo(std::string_view source) {
    if (source_ != source) source_ = source;
  }

  // Headrace keeps no cache of decoded images, so no sample is ever left out.
  bool ShouldSkipSample() const { return false; }

 private:
  TensorLayout layout_;
  std::string source_;
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali
