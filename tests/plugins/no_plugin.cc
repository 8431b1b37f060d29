// A program that is no plugin and calls nothing of the C API, yet uses the headers' GPU memory.
#include <cstdio>
#include <vector>

#include "dali/core/dev_buffer.h"
#include "dali/core/device_guard.h"

int main() try {
  const dali::DeviceGuard gpu(0);
  dali::DeviceBuffer<int> first, second;
  first.from_host(std::vector{1, 2, 3});
  first.resize(1000);
  first.resize(2);
  first.shrink_to_fit();
  second.copy(first);
  int numbers[3] = {};
  dali::copyD2H(numbers, second.data(), second.size());
  dali::copyH2H(numbers + 2, numbers, 1);
  std::printf("%d %d %d in %zu\n", numbers[0], numbers[1], numbers[2], first.capacity());
} catch (const std::exception& error) {
  std::printf("%s\n", error.what());
}
