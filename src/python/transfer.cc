#include "python/transfer.h"

#include <cstdlib>
#include <map>
#include <mutex>

#include "core/gpu_queue.h"
#include "kernels/copy/copy.h"

namespace headrace::python {
namespace {

// What the front end keeps on each GPU, for as long as the process runs.
struct GpuResources {
  explicit GpuResources(int gpu_id) : queue(gpu_id) {}

  std::mutex mutex;  // for `queue`
  GpuQueue queue;

  // Stands in for users' streams, which they may destroy before the memory is released.
  std::shared_ptr<CUstream_st> relay = gpu::make_stream();
};

// The GPU must be current.
GpuResources& resources_on(int gpu_id) {
  static std::mutex mutex;
  static auto* const all = new std::map<int, GpuResources>;
  const std::lock_guard lock(mutex);
  return all->try_emplace(gpu_id, gpu_id).first->second;
}

Pool& host_pool() {
  Pool& pool = Pool::for_this_thread();
  pool.end_round();
  return pool;
}

// The kernel takes packed inputs, so the array's span is presented as one of shape (span, 1, 1...).
// Each of its axes has stride one, which makes a step along it an offset in elements.
kernels::CopyJob gather_job(const StridedArray& array, const View& out) {
  kernels::CopyJob job{{nullptr, Shape::filled(out.rank(), 1), array.dtype, {}}, out, {}};
  int64_t before_first = 0;
  for (int axis = 0; axis < out.rank(); axis++) {
    const int64_t reach = (array.shape[axis] - 1) * array.strides[axis];
    job.params.axes[axis] = {axis, 0, array.strides[axis], 0, array.shape[axis]};
    job.in.shape[0] += std::abs(reach);
    if (reach < 0) before_first -= reach;
  }
  job.params.axes[0].start = before_first;
  job.in.data = static_cast<std::byte*>(array.data) - before_first * size_of(array.dtype);
  return job;
}

PlacedTensor allocate_like(const StridedArray& array, Pool& pool) {
  const BufferPtr buffer = pool.acquire(checked_bytes(array.shape, array.dtype));
  return {{{buffer->data(), array.shape, array.dtype, {}}, buffer, nullptr}, pool.place()};
}

}  // namespace

bool StridedArray::is_packed() const {
  if (shape.volume() == 0) return true;
  const Shape packed = shape.strides();
  for (int axis = 0; axis < shape.rank(); axis++) {
    if (shape[axis] != 1 && strides[axis] != packed[axis]) return false;
  }
  return true;
}

PlacedTensor pack(const StridedArray& array, gpu::Stream producer) {
  if (!array.place.on_gpu()) {
    PlacedTensor packed = allocate_like(array, host_pool());
    kernels::copy(gather_job(array, packed));
    return packed;
  }
  const gpu::DeviceScope scope(array.place.gpu_id);
  GpuResources& resources = resources_on(array.place.gpu_id);
  const std::lock_guard lock(resources.mutex);
  GpuQueue& queue = resources.queue;
  queue.reset();
  queue.device_pool().end_round();

  PlacedTensor packed = allocate_like(array, queue.device_pool());
  const kernels::CopyJob job = gather_job(array, packed);
  order_streams(array.place.gpu_id, producer, queue.stream());
  kernels::copy_batch(queue, std::span(&job, 1));
  queue.finish();
  return packed;
}

TensorList clone(const TensorList& batch, bool to_host) {
  if (!batch.place.on_gpu()) return batch.clone(host_pool());
  const gpu::DeviceScope scope(batch.place.gpu_id);
  const GpuQueue& queue = resources_on(batch.place.gpu_id).queue;
  if (!to_host) queue.device_pool().end_round();
  TensorList copy = batch.clone(to_host ? host_pool() : queue.device_pool(), queue.stream());
  wait_for_stream(batch.place.gpu_id, queue.stream());
  return copy;
}

void copy_out(const TensorList& batch, void* to, Place to_place, gpu::Stream stream, bool wait) {
  if (!batch.place.on_gpu() && !to_place.on_gpu()) return batch.copy_to(to, to_place);
  const int gpu_id = batch.place.on_gpu() ? batch.place.gpu_id : to_place.gpu_id;
  const gpu::DeviceScope scope(gpu_id);
  batch.copy_to(to, to_place, stream);
  if (wait || !batch.place.on_gpu()) return wait_for_stream(gpu_id, stream);

  const gpu::Stream relay = resources_on(gpu_id).relay.get();
  order_streams(gpu_id, stream, relay);
  batch.used_on(relay);
}

void order_streams(int gpu_id, gpu::Stream producer, gpu::Stream consumer) {
  if (producer == consumer) return;
  const gpu::DeviceScope scope(gpu_id);
  gpu::Event queued;
  queued.record(producer);
  queued.make_wait(consumer);
}

void wait_for_stream(int gpu_id, gpu::Stream stream) {
  const gpu::DeviceScope scope(gpu_id);
  gpu::Event queued;
  queued.record(stream);
  queued.synchronize();
}

}  // namespace headrace::python
