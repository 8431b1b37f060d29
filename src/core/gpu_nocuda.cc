#include "core/gpu.h"

#include "core/gpu_advice.h"

namespace headrace::gpu {
namespace {

[[noreturn]] void unavailable(int device_id = 0) {
  fail_without_gpu(device_id, "Headrace was built without CUDA");
}

}  // namespace

int device_count() { return 0; }
void require_device(int device_id) { unavailable(device_id); }

DeviceScope::DeviceScope(int device_id) { unavailable(device_id); }
DeviceScope::DeviceScope(int /*device_id*/, std::nothrow_t) noexcept {}
DeviceScope::~DeviceScope() = default;

int current_device() { return 0; }
int device_of(const void* /*pointer*/) { return -1; }

std::shared_ptr<CUstream_st> make_stream() { unavailable(); }
void synchronize(Stream /*stream*/) { unavailable(); }

Event::Event() { unavailable(); }
void Event::record(Stream /*stream*/) { unavailable(); }
bool Event::done() const { unavailable(); }
void Event::synchronize() const { unavailable(); }
void Event::make_wait(Stream /*stream*/) const { unavailable(); }

void* allocate_device(size_t /*bytes*/) { unavailable(); }
void* allocate_pinned(size_t /*bytes*/) { unavailable(); }
void free_device(void* /*pointer*/) noexcept {}
void free_pinned(void* /*pointer*/) noexcept {}

bool pin(void* /*pages*/, size_t /*bytes*/) { unavailable(); }
void unpin(void* /*pages*/) noexcept {}

void fetch(void* /*to*/, const void* /*pinned*/, size_t /*bytes*/, Stream /*stream*/) {
  unavailable();
}

void copy(void* /*to*/, const void* /*from*/, size_t /*bytes*/, Stream /*stream*/) {
  unavailable();
}

void check_launches() { unavailable(); }

}  // namespace headrace::gpu
