// Reads NumPy's .npy format. The array must begin where the stream does.
#pragma once

#include <algorithm>
#include <cstring>
#include <string>

#include "dali/core/static_switch.h"
#include "dali/core/stream.h"
#include "dali/kernels/common/utils.h"
#include "dali/pipeline/data/sample_view.h"
#include "dali/pipeline/data/tensor.h"

#define NUMPY_ALLOWED_TYPES                                                                        \
  (bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, float16, float, \
   double)

namespace dali {
inline namespace HEADRACE_HEADERS {
namespace numpy {

struct HeaderData {
  DALIDataType type() const { return type_info == nullptr ? DALI_NO_TYPE : type_info->id(); }
  size_t size() const { return shape.num_elements(); }
  size_t nbytes() const { return type_info == nullptr ? 0 : size() * type_info->size(); }

  TensorShape<> shape;  // as it is stored, and so reversed with `fortran_order`
  const TypeInfo* type_info = nullptr;
  bool fortran_order = false;
  int64_t data_offset = 0;
};

}  // namespace numpy

namespace glue {

// Leaves the stream at the data, and returns whether that has the other byte order.
inline bool read_npy_header(numpy::HeaderData& header, InputStream& stream) {
  auto parsed = blank<HeadraceNpyHeader>();
  parsed.size = 12;
  std::string start;
  for (int pass = 0; pass < 2; pass++) {  // the first gives the header's size
    start.resize(std::min(parsed.size, stream.Size()));
    stream.SeekRead(0);
    stream.ReadBytes(start.data(), start.size());
    check(host().parse_npy(lend(start), stream.Size(), &parsed));
  }
  header = {{parsed.extents, parsed.extents + parsed.rank},
            &TypeTable::GetTypeInfo(static_cast<DALIDataType>(parsed.dtype)),
            parsed.is_fortran != 0,
            static_cast<int64_t>(parsed.size)};
  if (header.fortran_order) std::reverse(header.shape.begin(), header.shape.end());
  return parsed.is_swapped != 0;
}

}  // namespace glue

namespace numpy {

// Leaves the stream at the data. Throws if that does not fit the stream.
inline void ParseHeader(HeaderData& header, InputStream* stream) {
  if (glue::read_npy_header(header, *stream)) {
    glue::fail("the array has another byte order than this machine; ReadTensor converts it");
  }
}

// Reverses the order of the axes.
inline void FromFortranOrder(SampleView<CPUBackend> output, ConstSampleView<CPUBackend> input) {
  const TensorShape<>& shape = output.shape();
  if (output.type() != input.type() ||
      !std::equal(shape.begin(), shape.end(), std::make_reverse_iterator(input.shape().end()),
                  std::make_reverse_iterator(input.shape().begin()))) {
    glue::fail("the output must have the input's type, and its shape reversed");
  }
  const size_t item = TypeInfo(input.type()).size();
  TensorShape<> strides, position = TensorShape<>::empty_shape(shape.size());
  const int64_t count = kernels::CalcStrides<false>(strides, shape);
  for (int64_t to = 0, from = 0; to < count; to++) {
    std::memcpy(static_cast<char*>(output.raw_mutable_data()) + to * item,
                static_cast<const char*>(input.raw_data()) + from * item, item);
    for (int axis = shape.size() - 1; axis >= 0; axis--) {
      from += strides[axis];
      if (++position[axis] < shape[axis]) break;
      from -= strides[axis] * std::exchange(position[axis], 0);
    }
  }
}

// The array as NumPy gives it, in row-major order.
inline Tensor<CPUBackend> ReadTensor(InputStream* stream, bool pinned) {
  HeaderData header;
  const bool is_swapped = glue::read_npy_header(header, *stream);
  Tensor<CPUBackend> stored, turned;
  stored.set_pinned(pinned && !header.fortran_order);
  stored.Resize(header.shape, header.type());
  char* const bytes = static_cast<char*>(stored.raw_mutable_data());
  stream->ReadBytes(bytes, header.nbytes());

  const size_t item = header.type_info->size(), end = header.nbytes();
  for (size_t at = 0; is_swapped && at < end; at += item)
    std::reverse(bytes + at, bytes + at + item);
  // To NumPy any byte but 0 is true, while C++ allows only 1.
  for (size_t at = 0; header.type() == DALI_BOOL && at < end; at++) bytes[at] = bytes[at] != 0;
  if (!header.fortran_order) return stored;

  std::reverse(header.shape.begin(), header.shape.end());
  turned.set_pinned(pinned);
  turned.Resize(header.shape, header.type());
  FromFortranOrder({turned.raw_mutable_data(), turned.shape(), turned.type()},
                   {stored.raw_data(), stored.shape(), stored.type()});
  return turned;
}

}  // namespace numpy
}  // namespace HEADRACE_HEADERS
}  // namespace dali
