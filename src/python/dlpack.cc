// DLPack capsules, in and out.
#include "core/dlpack.h"

#include <type_traits>

#include "python/exchange.h"

namespace headrace::python {
namespace {

template <class Managed>
constexpr bool kIsVersioned = std::is_same_v<Managed, DLManagedTensorVersioned>;
template <class Managed>
constexpr const char* kFreshName = kIsVersioned<Managed> ? "dltensor_versioned" : "dltensor";
template <class Managed>
constexpr const char* kUsedName =
    kIsVersioned<Managed> ? "used_dltensor_versioned" : "used_dltensor";

DType decode(DLDataType type) {
  for (int number = 0; is_element_type(static_cast<DType>(number)); number++) {
    const DLDataType known = dlpack::encode(static_cast<DType>(number));
    if (known.code == type.code && known.bits == type.bits && type.lanes == 1) {
      return static_cast<DType>(number);
    }
  }
  if (type.code == kDLBfloat) fail(ErrorKind::kType, "tensors cannot hold bfloat16");
  fail(ErrorKind::kType, "tensors cannot hold DLPack type {} of {} bits and {} lane(s)", type.code,
       type.bits, type.lanes);
}

Place decode(DLDevice device) {
  switch (device.device_type) {
    case kDLCPU:
    case kDLCUDAHost: return Place::host();
    case kDLCUDA:
    case kDLCUDAManaged: return Place::gpu(device.device_id);
    default:
      fail(ErrorKind::kType, "DLPack device type {} is neither the CPU nor a CUDA GPU",
           static_cast<int>(device.device_type));
  }
}

template <class Managed>
PlacedTensor consume(nb::handle capsule, gpu::Stream producer) {
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), kFreshName<Managed>));
  if constexpr (kIsVersioned<Managed>) {
    require(managed->version.major == DLPACK_MAJOR_VERSION,
            "DLPack version {} is newer than Headrace knows", managed->version.major);
  }
  const DLTensor& tensor = managed->dl_tensor;
  StridedArray array{static_cast<std::byte*>(tensor.data) + tensor.byte_offset,
                     Shape(std::span(tensor.shape, tensor.ndim)),
                     {},
                     decode(tensor.dtype),
                     decode(tensor.device)};
  array.strides =
      tensor.strides ? Shape(std::span(tensor.strides, tensor.ndim)) : array.shape.strides();

  PyCapsule_SetName(capsule.ptr(), kUsedName<Managed>);
  return adopt(array, producer, [managed] {
    if (managed->deleter) managed->deleter(managed);
  });
}

template <class Managed>
void delete_unless_consumed(PyObject* capsule) {
  if (!PyCapsule_IsValid(capsule, kFreshName<Managed>)) return;
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, kFreshName<Managed>));
  managed->deleter(managed);
}

template <class Managed>
nb::object produce(const PlacedTensor& tensor, uint64_t flags) {
  Managed* managed = dlpack::export_tensor<Managed>(tensor, tensor.place);
  if constexpr (kIsVersioned<Managed>) managed->flags = flags;

  PyObject* capsule = PyCapsule_New(managed, kFreshName<Managed>, delete_unless_consumed<Managed>);
  if (capsule == nullptr) {
    managed->deleter(managed);
    nb::raise_python_error();
  }
  return nb::steal(capsule);
}

template <class Managed>
const DLTensor* peek(nb::handle capsule) {
  if (!PyCapsule_IsValid(capsule.ptr(), kFreshName<Managed>)) return nullptr;
  return &static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), kFreshName<Managed>))
              ->dl_tensor;
}

}  // namespace

std::optional<bool> dlpack_is_on_gpu(nb::handle capsule) {
  const nb::ft_object_guard no_consumer(capsule);
  const DLTensor* tensor = peek<DLManagedTensorVersioned>(capsule);
  if (tensor == nullptr) tensor = peek<DLManagedTensor>(capsule);
  if (tensor == nullptr) return std::nullopt;
  return tensor->device.device_type == kDLCUDA || tensor->device.device_type == kDLCUDAManaged;
}

PlacedTensor from_dlpack(nb::handle capsule, gpu::Stream producer) {
  const nb::ft_object_guard only_consumer(capsule);
  if (PyCapsule_IsValid(capsule.ptr(), kFreshName<DLManagedTensorVersioned>)) {
    return consume<DLManagedTensorVersioned>(capsule, producer);
  }
  if (PyCapsule_IsValid(capsule.ptr(), kFreshName<DLManagedTensor>)) {
    return consume<DLManagedTensor>(capsule, producer);
  }
  fail(ErrorKind::kValue, "expected a DLPack capsule that has not been used yet");
}

nb::object to_dlpack(const PlacedTensor& tensor, bool versioned, bool is_copy) {
  const uint64_t flags =
      (is_copy ? DLPACK_FLAG_BITMASK_IS_COPIED : 0) |
      (tensor.owner && tensor.owner->is_read_only ? DLPACK_FLAG_BITMASK_READ_ONLY : 0);
  return versioned ? produce<DLManagedTensorVersioned>(tensor, flags)
                   : produce<DLManagedTensor>(tensor, 0);
}

}  // namespace headrace::python
