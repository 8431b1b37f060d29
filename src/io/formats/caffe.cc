#include "io/formats/caffe.h"

#include "core/tensor.h"
#include "io/formats/protobuf.h"

namespace headrace::io::caffe {
namespace {

enum class DatumField : uint32_t {
  kChannels = 1,
  kHeight,
  kWidth,
  kData,
  kLabel,
  kFloats,
  kEncoded
};
enum class ListField : uint32_t { kTensor = 1 };
enum class TensorField : uint32_t {
  kDims = 1,
  kType,
  kFloats,
  kInt32s,
  kBytes,
  kString,
  kInt64s = 10
};
enum class TensorType : int64_t { kFloat = 1, kInt32, kByte, kString, kInt64 = 10 };

DType dtype_of(TensorType type) {
  switch (type) {
    case TensorType::kFloat: return DType::kFloat32;
    case TensorType::kInt32: return DType::kInt32;
    case TensorType::kInt64: return DType::kInt64;
    case TensorType::kByte:
    case TensorType::kString: return DType::kUint8;
  }
  return DType::kNone;
}

TensorProto parse_tensor(std::string_view bytes) {
  TensorProto tensor;
  auto type = TensorType::kFloat;
  int strings = 0;
  Message<TensorField> message(bytes);
  message.for_each_field([&](TensorField field) {
    switch (field) {
      case TensorField::kDims: message.append_integers(tensor.dims); break;
      case TensorField::kType: type = static_cast<TensorType>(message.integer()); break;
      case TensorField::kFloats: message.append_floats(tensor.floats); break;
      case TensorField::kInt32s:
      case TensorField::kInt64s: message.append_integers(tensor.integers); break;
      case TensorField::kString: strings++; [[fallthrough]];
      case TensorField::kBytes: tensor.bytes = message.bytes(); break;
    }
  });
  tensor.dtype = strings > 1 ? DType::kNone : dtype_of(type);
  tensor.is_string = type == TensorType::kString;
  return tensor;
}

}  // namespace

Datum parse_datum(std::string_view bytes) {
  Datum datum{.shape = {0, 0, 0}};
  bool is_encoded = true;
  Message<DatumField> message(bytes);
  message.for_each_field([&](DatumField field) {
    switch (field) {
      case DatumField::kHeight: datum.shape[0] = message.integer(); break;
      case DatumField::kWidth: datum.shape[1] = message.integer(); break;
      case DatumField::kChannels: datum.shape[2] = message.integer(); break;
      case DatumField::kData: datum.data = message.bytes(); break;
      case DatumField::kLabel: datum.label = static_cast<int32_t>(message.integer()); break;
      case DatumField::kFloats: datum.has_floats = true; break;
      case DatumField::kEncoded: is_encoded = message.boolean(); break;
    }
  });
  if (is_encoded || datum.data.empty()) datum.shape = {std::ssize(datum.data)};
  require(checked_bytes(datum.shape, DType::kUint8) == datum.data.size(),
          "its image of {} has {} bytes", datum.shape, datum.data.size());
  return datum;
}

std::vector<TensorProto> parse_tensors(std::string_view bytes, size_t most) {
  std::vector<TensorProto> tensors;
  Message<ListField> message(bytes);
  message.for_each_field([&](ListField field) {
    if (field == ListField::kTensor && tensors.size() < most) {
      tensors.push_back(parse_tensor(message.bytes()));
    }
  });
  return tensors;
}

}  // namespace headrace::io::caffe
