#include "python/mailbox.h"

#include <map>
#include <utility>

#include "core/error.h"
#include "exec/profiling/trace_recorder.h"

namespace headrace::python {
namespace {

struct Directory {
  std::mutex mutex;
  std::map<int64_t, std::weak_ptr<Mailbox>> by_function;
};

Directory& directory() {
  static auto* const instance = new Directory;  // a build may outlive static destructors
  return *instance;
}

}  // namespace

std::shared_ptr<Mailbox> Mailbox::open(const std::vector<int64_t>& functions) {
  auto mailbox = std::make_shared<Mailbox>();
  Directory& all = directory();
  const std::lock_guard lock(all.mutex);
  std::erase_if(all.by_function, [](const auto& entry) { return entry.second.expired(); });
  for (const int64_t function : functions) all.by_function[function] = mailbox;
  return mailbox;
}

std::shared_ptr<Mailbox> Mailbox::find(int64_t function) {
  Directory& all = directory();
  const std::lock_guard lock(all.mutex);
  const auto found = all.by_function.find(function);
  return found == all.by_function.end() ? nullptr : found->second.lock();
}

Reply Mailbox::call(Call call) {
  const auto exchange =
      std::make_shared<Exchange>(Exchange{std::move(call), std::nullopt, monotonic_ns()});
  std::unique_lock lock(mutex_);
  if (!is_closed_) exchanges_.push_back(exchange);
  has_call_.notify_one();
  has_reply_.wait(lock, [&] { return is_closed_ || exchange->reply.has_value(); });
  std::optional<Reply>& reply = exchange->reply;
  if (!reply) fail("the pipeline has been stopped");
  reply->queued = exchange->taken - exchange->posted;
  return std::move(*reply);
}

std::optional<Call> Mailbox::take() {
  std::unique_lock lock(mutex_);
  has_call_.wait(lock, [&] { return is_closed_ || !exchanges_.empty(); });
  if (is_closed_) return std::nullopt;
  exchanges_.front()->taken = monotonic_ns();
  return std::move(exchanges_.front()->call);
}

void Mailbox::reply(Reply reply) {
  const std::lock_guard lock(mutex_);
  if (exchanges_.empty()) return;
  exchanges_.front()->reply = std::move(reply);
  exchanges_.pop_front();
  has_reply_.notify_all();
}

void Mailbox::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  exchanges_.clear();
  has_call_.notify_all();
  has_reply_.notify_all();
}

bool Mailbox::is_closed() const {
  const std::lock_guard lock(mutex_);
  return is_closed_;
}

}  // namespace headrace::python
