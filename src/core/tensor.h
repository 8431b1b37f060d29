// One sample: packed row-major data with a shape, an element type and a layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "core/buffer.h"
#include "core/dtype.h"
#include "core/layout.h"
#include "core/shape.h"

namespace headrace {

// What kernels work on. It owns nothing, and does not know which device `data` is on.
struct View {
  void* data = nullptr;
  Shape shape;
  DType dtype = DType::kNone;
  Layout layout;
  bool is_text = false;  // the tag "utf8": it is one string, as 1-D uint8

  int rank() const { return shape.rank(); }
  size_t bytes() const { return static_cast<size_t>(shape.volume()) * size_of(dtype); }

  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }
  std::span<const uint8_t> raw() const { return {as<const uint8_t>(), bytes()}; }
};

// A cheap handle that keeps its memory alive.
struct Tensor : View {
  BufferPtr owner;
  std::shared_ptr<const std::string> source_info;  // such as the file it came from; may be null
};

// The size of such a tensor. Throws if an extent is negative or the size overflows.
size_t checked_bytes(const Shape& shape, DType dtype);

}  // namespace headrace
