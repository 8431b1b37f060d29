#include "io/fs/read_group.h"

#include <utility>

namespace headrace::io {
namespace {

thread_local ReadGroup* current_group = nullptr;

}  // namespace

ReadGroup::Scope::Scope(ReadGroup* group) : outer_(std::exchange(current_group, group)) {}
ReadGroup::Scope::~Scope() { current_group = outer_; }

ReadGroup* ReadGroup::current() { return current_group; }

void ReadGroup::throw_if_ended() {
  ReadGroup* group = current_group;
  if (group == nullptr) return;
  if (group->is_cancelled_) fail(ErrorKind::kSystem, "the read was cancelled");
  const std::lock_guard lock(group->mutex_);
  if (group->failure_) throw Error(*group->failure_);
}

void ReadGroup::give_up(const Error& error) {
  if (ReadGroup* group = current_group) {
    const std::lock_guard lock(group->mutex_);
    if (!group->failure_) group->failure_ = error;
  }
  throw Error(error);
}

void ReadGroup::count(std::atomic<int64_t> NetworkCounters::*counter, int64_t amount) {
  if (current_group != nullptr && current_group->counters_ != nullptr) {
    current_group->counters_->*counter += amount;
  }
}

}  // namespace headrace::io
