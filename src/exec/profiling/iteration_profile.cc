#include "exec/profiling/iteration_profile.h"

#include <algorithm>
#include <atomic>

#include "codecs/image.h"
#include "core/gpu_queue.h"

namespace headrace {
namespace {

// GPU events cost the host microseconds each. After this many batches, one in as many has them.
constexpr int kBatchStride = 16;

constexpr const char* kCopyName = "copy to the GPU";

void add_shared(int64_t& counter, int64_t amount) {
  std::atomic_ref(counter).fetch_add(amount, std::memory_order_relaxed);
}

void raise_shared(int64_t& largest, int64_t value) {
  const std::atomic_ref shared(largest);
  int64_t seen = shared.load(std::memory_order_relaxed);
  while (seen < value && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
  }
}

int64_t stored_bytes(const Tensor& value) {
  return value.data == nullptr ? 0 : static_cast<int64_t>(value.bytes());
}

}  // namespace

void IterationProfile::Stopwatch::stop() noexcept {
  const int64_t duration = monotonic_ns() - start_;
  add_shared(counter_, duration * weight_);
  TraceRecorder& trace = profile_.profiler_.trace;
  if (trace.is_recording()) trace.add({name_, start_, duration, profile_.number_, sample_});
}

IterationProfile::IterationProfile(Profiler& profiler, Workspace& workspace, int64_t number,
                                   int size)
    : profiler_(profiler),
      workspace_(workspace),
      number_(number),
      size_(size),
      counters_(profiler.blank()) {
  switch (profiler.detail()) {
    case Profiler::Detail::kNone: break;
    case Profiler::Detail::kFull: stride_ = batch_weight_ = 1; break;
    case Profiler::Detail::kSampled:
      stride_ = profiler.sample_stride();
      // The middle of its stretch, so that a sum is as often a little high as a little low.
      const bool is_chosen = number % kBatchStride == kBatchStride / 2;
      batch_weight_ = number < kBatchStride ? 1 : is_chosen ? kBatchStride : 0;
  }
  stage_start_ = now();
}

void IterationProfile::measure_sample(const Action& action, int sample) {
  for (const int edge : action.task->writes) {
    const int64_t bytes = stored_bytes(workspace_.value(sample, edge));
    add_shared(counters_.edges[edge].bytes, bytes * stride_);
    raise_shared(counters_.edges[edge].largest_sample, bytes);
  }
}

void IterationProfile::count(const codecs::Fallbacks& fallbacks) {
  if (fallbacks.to_host) add_shared(counters_.decoded_on_host, 1);
  if (fallbacks.to_library) add_shared(counters_.decoded_by_library, 1);
}

IterationProfile::Stopwatch IterationProfile::time_batch(const Action& action) {
  task_ = action.number;
  return {*this, profiler_.task_name(task_), counters_.tasks[task_].batch_time, is_on()};
}

void IterationProfile::note_queueing(int64_t duration) {
  counters_.tasks[task_].batch_time -= duration;
  counters_.stages[stage_].waited += duration;
}

IterationProfile::Stopwatch IterationProfile::time_outputs() {
  return {*this, "collecting the outputs", counters_.output_time, is_on()};
}

void IterationProfile::measure_edge(int edge) {
  if (batch_weight_ == 0) return;
  EdgeCounters& sizes = counters_.edges[edge] = {};  // a GPU stage may be repeated
  for (int i = 0; i < size_; i++) {
    const int64_t bytes = stored_bytes(workspace_.value(i, edge));
    sizes.largest_batch += bytes;
    sizes.largest_sample = std::max(sizes.largest_sample, bytes);
  }
  sizes.bytes = sizes.largest_batch * batch_weight_;
}

void IterationProfile::start_work() {
  if (!std::exchange(has_started_work_, true))
    counters_.stages[stage_].waited = now() - stage_start_;
}

void IterationProfile::end_stage() {
  const int64_t end = now();
  counters_.stages[stage_++].elapsed = end - std::exchange(stage_start_, end);
  has_started_work_ = false;
}

void IterationProfile::mark_before_sending() {
  if (batch_weight_ == 0) return;
  marks_ahead_ = {{{}, nullptr, nullptr}, {{}, kCopyName, &counters_.stages[stage_].copy_time}};
  send_start_ = now();
  marks_ahead_[0].time.record(workspace_.gpu().stream());
}

void IterationProfile::mark_after_sending() {
  if (batch_weight_ > 0) marks_ahead_[1].time.record(workspace_.gpu().stream());
}

void IterationProfile::mark_gpu(const Action* after) {
  if (after == nullptr) return queue_mark(kCopyName, &counters_.stages[stage_].copy_time);
  queue_mark(profiler_.task_name(after->number), &counters_.tasks[after->number].gpu_time);
}

void IterationProfile::mark_pause() { queue_mark(nullptr, nullptr); }

void IterationProfile::queue_mark(const char* name, int64_t* counter) {
  if (batch_weight_ == 0) return;
  marks_.push_back({{}, name, counter});
  workspace_.gpu().launch([time = marks_.back().time](gpu::Stream stream) { time.record(stream); });
}

IterationProfile::Stopwatch IterationProfile::time_launch() {
  const bool is_first = is_on() && !std::exchange(is_on_gpu_, true);
  if (is_first) profiler_.gpu.enter();
  if (is_first && !marks_.empty()) {
    // The copy goes ahead of all launches, so the mark before it cannot be one of them.
    marks_.insert(marks_.begin(), {{}, nullptr, nullptr});
    marks_.front().time.record(workspace_.gpu().stream());
    launch_start_ = now();
  }
  return {*this, "launching", counters_.stages[stage_].launch_time, is_on()};
}

void IterationProfile::read_gpu_times() {
  read_marks(marks_, std::max(launch_start_, read_marks(marks_ahead_, send_start_)));
}

void IterationProfile::leave_gpu() {
  if (std::exchange(is_on_gpu_, false)) profiler_.gpu.leave();
  marks_ahead_.clear();
  marks_.clear();
}

// The stream is taken to have been idle at `start`. Returns when the last mark was reached.
int64_t IterationProfile::read_marks(const std::vector<Mark>& marks, int64_t start) {
  for (size_t i = 1; i < marks.size(); i++) {
    const int64_t duration = marks[i].time.nanoseconds_since(marks[i - 1].time);
    if (marks[i].counter != nullptr) {
      *marks[i].counter += duration * batch_weight_;
      profiler_.trace.add({marks[i].name, start, duration, number_}, workspace_.gpu().stream());
    }
    start += duration;
  }
  return start;
}

void IterationProfile::close(const MemoryUse& memory) {
  if (!is_on()) return;
  counters_.batches = 1;
  counters_.samples = size_;
  counters_.memory = memory;
  for (EdgeCounters& edge : counters_.edges) {
    if (edge.largest_batch == 0) edge.largest_batch = edge.bytes;
  }
  profiler_.add(number_, counters_);
}

}  // namespace headrace
