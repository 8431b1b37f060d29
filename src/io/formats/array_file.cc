#include "io/formats/array_file.h"

#include <algorithm>
#include <cstring>

#include "core/pool.h"

namespace headrace::io {
namespace {

// To copy this many bytes from the page cache takes about as long as another system call.
constexpr int64_t kShortGap = 4 << 10;

// Rows that are read along with their gaps wait in a buffer that stays in the CPU's cache.
constexpr int64_t kChunkSize = 256 << 10;

// All sizes are in bytes. A slice of an axis is the box at one index of that axis.
class BoxReader {
 public:
  BoxReader(const ByteSource& file, const StoredArray& array, const Box& box)
      : file_(file),
        counts_(box.extent),
        offset_(array.offset),
        span_(array.element_size),
        size_(span_) {
    strides_ = spans_ = sizes_ = array.shape.strides();
    for (int axis = counts_.rank() - 1; axis >= 0; axis--) {
      strides_[axis] *= array.element_size;
      offset_ += box.start[axis] * strides_[axis];
      spans_[axis] = span_;
      sizes_[axis] = size_;
      span_ += (counts_[axis] - 1) * strides_[axis];
      size_ *= counts_[axis];
    }
  }

  void read_into(void* out) {
    out_ = static_cast<char*>(out);
    read(0, offset_, span_, size_);
  }

 private:
  // Reads all slices of `axis`, which hold `size` bytes and are spread over `span`.
  void read(int axis, size_t offset, int64_t span, int64_t size) {
    if (span == size) {
      file_.read(offset, std::span(out_, size));
      out_ += size;
      return;
    }
    const int64_t stride = strides_[axis];
    if (stride - spans_[axis] > kShortGap || stride > kChunkSize) {
      for (int64_t i = 0; i < counts_[axis]; i++) {
        read(axis + 1, offset + i * stride, spans_[axis], sizes_[axis]);
      }
      return;
    }
    for (int64_t i = 0; i < counts_[axis]; i += kChunkSize / stride) {
      const int64_t count = std::min(kChunkSize / stride, counts_[axis] - i);
      file_.read(offset + i * stride,
                 std::span(chunk_.data(), (count - 1) * stride + spans_[axis]));
      gather(axis, chunk_.data(), count);
    }
  }

  void gather(int axis, const char* slices, int64_t count) {
    const int64_t stride = strides_[axis], size = sizes_[axis];
    if (spans_[axis] != size) {
      for (int64_t i = 0; i < count; i++) gather(axis + 1, slices + i * stride, counts_[axis + 1]);
      return;
    }
    char* const out = out_;
    out_ += count * size;
    const auto copy_rows = [=](size_t bytes) {
      for (int64_t i = 0; i < count; i++) std::memcpy(out + i * bytes, slices + i * stride, bytes);
    };
    // A constant size spares a call for each element when one channel is picked.
    switch (size) {
      case 1: return copy_rows(1);
      case 2: return copy_rows(2);
      case 4: return copy_rows(4);
      default: return copy_rows(size);
    }
  }

  const ByteSource& file_;
  Shape counts_, strides_, spans_, sizes_;  // the last two are those of one slice
  size_t offset_;
  int64_t span_, size_;
  char* out_ = nullptr;
  Array<char> chunk_ = scratch<char>(kChunkSize);
};

}  // namespace

void read_box(const ByteSource& file, const StoredArray& array, const Box& box, void* out) {
  if (box.extent == array.shape) {
    file.read(array.offset, {static_cast<char*>(out), box.extent.volume() * array.element_size});
  } else if (box.extent.volume() > 0) {
    BoxReader(file, array, box).read_into(out);
  }
}

}  // namespace headrace::io
