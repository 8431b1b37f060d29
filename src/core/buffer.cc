#include "core/buffer.h"

#include <algorithm>
#include <utility>

namespace headrace {

Buffer::Buffer(void* data, size_t size, Place place, Release release)
    : data_(static_cast<std::byte*>(data)),
      size_(size),
      place_(place),
      release_(std::move(release)) {}

Buffer::~Buffer() {
  if (release_) release_(users_);
}

void Buffer::used_on(gpu::Stream stream) {
  const std::lock_guard lock(mutex_);
  if (std::find(users_.begin(), users_.end(), stream) == users_.end()) users_.push_back(stream);
}

}  // namespace headrace
