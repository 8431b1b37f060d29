#include "python/exchange.h"

#include <utility>

#include "python/gil.h"
#include "python/keep_alive.h"

namespace headrace::python {

PlacedTensor adopt(const StridedArray& array, gpu::Stream producer, std::function<void()> release) {
  size_t bytes = 0;
  try {
    bytes = checked_bytes(array.shape, array.dtype);
  } catch (const Error&) {
    release();
    throw;
  }
  const BufferPtr owner = borrow_memory(array.data, bytes, array.place, std::move(release));
  if (array.is_packed()) {
    return {{{array.data, array.shape, array.dtype, {}}, owner, nullptr}, array.place};
  }
  const WithoutGil unlocked;
  return pack(array, producer);
}

}  // namespace headrace::python
