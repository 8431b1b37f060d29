#include "exec/profiling/trace_recorder.h"

#include <new>
#include <utility>

#include "core/error.h"
#include "core/os.h"

namespace headrace {
namespace {

// About 60 MB of JSON, which viewers still open quickly.
constexpr size_t kMostSpans = 400'000;

}  // namespace

void TraceRecorder::start() {
  require(!is_recording_.exchange(true), "a trace of this pipeline is being recorded already");
}

TraceRecorder::Recording TraceRecorder::stop() {
  const std::lock_guard lock(mutex_);
  is_recording_ = false;
  tracks_.clear();
  return std::exchange(recording_, {});
}

void TraceRecorder::add(Span span, const void* stream) noexcept {
  thread_local const char this_thread = 0;
  const std::lock_guard lock(mutex_);
  if (!is_recording_) return;
  if (recording_.spans.size() == kMostSpans) {
    recording_.dropped++;
    return;
  }
  try {
    const void* key = stream != nullptr ? stream : &this_thread;
    if (!tracks_.contains(key)) {
      recording_.tracks.push_back(stream != nullptr ? "GPU stream" : os::thread_name());
      tracks_[key] = static_cast<int>(recording_.tracks.size()) - 1;
    }
    span.track = tracks_[key];
    recording_.spans.push_back(span);
  } catch (const std::bad_alloc&) {
    recording_.dropped++;
  }
}

}  // namespace headrace
