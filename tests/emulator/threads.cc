// Runs a grid: one block at a time, whose threads take turns at barriers.
#include <execinfo.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <mutex>

#include "cuda_runtime.h"
#include "emulator.h"

dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace emulator {
namespace {

constexpr unsigned kMaxThreads = 1024;
constexpr size_t kStackBytes = size_t{256} << 10, kMaxDynamicShared = size_t{227} << 10;

// A stack. It runs one thread after another, until one of them has to wait.
struct Fiber {
  ucontext_t context;
  unsigned thread;
  enum { kReady, kAtBlockBarrier, kAtWarpBarrier, kDone } state;
};

struct Warp {
  unsigned alive, waiting;
  std::array<uint64_t, warpSize> given;
};

void (*kernel)(const void*);
unsigned thread_count, threads_started;
std::array<Fiber, kMaxThreads> fibers;
std::array<Warp, kMaxThreads / warpSize> warps;
std::array<unsigned, kMaxThreads> masks;
std::array<std::array<uint64_t, warpSize>, kMaxThreads> received;
Fiber* current;
ucontext_t scheduler;
int votes, counted_votes;

void become(Fiber& fiber) {
  current = &fiber;
  const unsigned number = fiber.thread;
  threadIdx = {number % blockDim.x, number / blockDim.x % blockDim.y,
               number / (blockDim.x * blockDim.y)};
}

void run_threads() {
  Fiber& fiber = *current;
  while (threads_started < thread_count) {
    // Every other block starts from its last thread, so that a missing barrier shows either way.
    const unsigned turn = threads_started++;
    fiber.thread = blockIdx.x % 2 == 0 ? turn : thread_count - 1 - turn;
    become(fiber);
    kernel(reinterpret_cast<const void*>(arguments.start));
    warps[fiber.thread / warpSize].alive &= ~(1u << lane());
  }
  fiber.state = Fiber::kDone;
}

void resume(Fiber& fiber) {
  become(fiber);
  swapcontext(&scheduler, &fiber.context);
}

void start(unsigned number) {
  Fiber& fiber = fibers[number];
  getcontext(&fiber.context);
  fiber.context.uc_stack.ss_sp = reinterpret_cast<void*>(stacks.start + number * kStackBytes);
  fiber.context.uc_stack.ss_size = kStackBytes;
  fiber.context.uc_link = &scheduler;
  makecontext(&fiber.context, run_threads, 0);
  resume(fiber);
}

// Readies the fibers whose barrier is complete. False if all have ended.
bool open_barriers(unsigned count) {
  bool opened = false, any_at_warp = false, any_at_block = false;
  for (unsigned i = 0; i < count; i++) {
    Fiber& fiber = fibers[i];
    any_at_block |= fiber.state == Fiber::kAtBlockBarrier;
    if (fiber.state != Fiber::kAtWarpBarrier) continue;
    any_at_warp = true;
    const Warp& warp = warps[fiber.thread / warpSize];
    if ((masks[fiber.thread] & warp.alive & ~warp.waiting) != 0) continue;
    received[fiber.thread] = warp.given;
    fiber.state = Fiber::kReady;
    opened = true;
  }
  if (any_at_warp && !opened) fault("the threads of a warp wait at different barriers");
  if (opened || !any_at_block) return opened;

  counted_votes = std::exchange(votes, 0);
  for (unsigned i = 0; i < count; i++) {
    if (fibers[i].state == Fiber::kAtBlockBarrier) fibers[i].state = Fiber::kReady;
  }
  return true;
}

void run_block() {
  for (unsigned first = 0; first < thread_count; first += warpSize) {
    Warp& warp = warps[first / warpSize];
    warp = {.alive = ~0u >> (warpSize - std::min<unsigned>(thread_count - first, warpSize))};
  }
  unsigned count = 0;
  for (threads_started = 0; threads_started < thread_count;) start(count++);
  while (open_barriers(count)) {
    for (unsigned i = 0; i < count; i++) {
      if (fibers[i].state == Fiber::kReady) resume(fibers[i]);
    }
  }
}

bool is_valid(const Grid& grid) {
  const auto [x, y, z] = grid.blocks;
  const uint64_t threads = uint64_t{grid.threads.x} * grid.threads.y * grid.threads.z;
  return x > 0 && x <= INT32_MAX && y > 0 && y <= UINT16_MAX && z > 0 && z <= UINT16_MAX &&
         threads > 0 && threads <= kMaxThreads && grid.shared_bytes <= kMaxDynamicShared;
}

}  // namespace

alignas(16) std::byte dynamic_shared[kMaxDynamicShared];
const Range stacks = reserve(kMaxThreads * kStackBytes, PROT_READ | PROT_WRITE);
Range arguments;

bool log_kernel(const char* file, const char* name) {
  if (const char* log = std::getenv("HEADRACE_EMULATOR_LOG")) {
    std::ofstream(log, std::ios::app) << file << ' ' << name << '\n';
  }
  return true;
}

void log_launch(const char* kind) {
  if (const char* log = std::getenv("HEADRACE_EMULATOR_LAUNCHES")) {
    std::ofstream(log, std::ios::app) << kind << '\n';
  }
}

unsigned thread_number() { return current->thread; }

int block_barrier(bool vote) {
  votes += vote;
  current->state = Fiber::kAtBlockBarrier;
  swapcontext(&current->context, &scheduler);
  return counted_votes;
}

const uint64_t* warp_exchange(unsigned mask, uint64_t word) {
  const unsigned me = current->thread, bit = 1u << lane();
  if ((mask & bit) == 0) fault("a thread is missing from its own mask");
  Warp& warp = warps[me / warpSize];
  warp.given[lane()] = word;
  warp.waiting |= bit;
  masks[me] = mask;
  current->state = Fiber::kAtWarpBarrier;
  swapcontext(&current->context, &scheduler);
  warp.waiting &= ~bit;
  return received[me].data();
}

void run(const Grid& grid, void (*thread)(const void*), const void* closure, size_t closure_bytes) {
  if (!is_valid(grid)) {
    last_error = cudaErrorInvalidConfiguration;
    return;
  }
  log_launch("kernel");
  // One kernel at a time, because shared memory is static.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const DeviceAccess access;
  kernel = thread;
  arguments = {reinterpret_cast<uintptr_t>(closure), closure_bytes};
  gridDim = grid.blocks, blockDim = grid.threads;
  thread_count = blockDim.x * blockDim.y * blockDim.z;
  for (blockIdx.z = 0; blockIdx.z < gridDim.z; blockIdx.z++) {
    for (blockIdx.y = 0; blockIdx.y < gridDim.y; blockIdx.y++) {
      for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++) run_block();
    }
  }
}

void fault(const char* what) {
  std::fprintf(stderr, "emulated GPU, block %u, thread %u: %s\n", blockIdx.x, threadIdx.x, what);
  std::array<void*, 16> calls{};
  backtrace_symbols_fd(calls.data(), backtrace(calls.data(), calls.size()), STDERR_FILENO);
  std::abort();
}

}  // namespace emulator
