#include "python/exchange.h"

#include <algorithm>
#include <utility>

#include "python/gil.h"
#include "python/keep_alive.h"

namespace headrace::python {
namespace {

// To NumPy any byte but 0 is true, and Pillow's masks have 255. C++ allows only 1.
PlacedTensor with_plain_bools(PlacedTensor tensor) {
  if (tensor.dtype != DType::kBool || tensor.place.on_gpu()) return tensor;
  const std::span<const uint8_t> bytes = tensor.raw();
  if (std::ranges::all_of(bytes, [](uint8_t byte) { return byte <= 1; })) return tensor;
  const BufferPtr plain = Pool::for_this_thread().acquire(bytes.size());
  std::ranges::transform(bytes, reinterpret_cast<bool*>(plain->data()),
                         [](uint8_t byte) { return byte != 0; });
  return {{{plain->data(), tensor.shape, tensor.dtype, {}}, plain, nullptr}, Place::host()};
}

}  // namespace

PlacedTensor adopt(const StridedArray& array, gpu::Stream producer, std::function<void()> release) {
  size_t bytes = 0;
  try {
    bytes = checked_bytes(array.shape, array.dtype);
  } catch (const Error&) {
    release();
    throw;
  }
  const BufferPtr owner = borrow_memory(array.data, bytes, array.place, std::move(release));
  PlacedTensor tensor{{{array.data, array.shape, array.dtype, {}}, owner, nullptr}, array.place};
  if (!array.is_packed()) {
    const WithoutGil unlocked;
    tensor = pack(array, producer);
  }
  return with_plain_bools(std::move(tensor));
}

}  // namespace headrace::python
