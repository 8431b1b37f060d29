#include "core/warning.h"

#include <atomic>
#include <cstdio>
#include <mutex>
#include <utility>

#include "core/error.h"

namespace headrace {
namespace {

struct Mailbox {
  std::mutex mutex;
  std::vector<std::string> messages;
  std::atomic<bool> collecting = false;
  std::atomic<bool> has_mail = false;  // spares the lock in the usual case
};

Mailbox& mailbox() {
  static auto* const instance = new Mailbox;  // workers may outlive static destructors
  return *instance;
}

}  // namespace

void warn(std::string message) {
  message = printable(message);
  Mailbox& box = mailbox();
  if (!box.collecting) {
    std::fprintf(stderr, "headrace: warning: %s\n", message.c_str());
    return;
  }
  const std::lock_guard lock(box.mutex);
  box.messages.push_back(std::move(message));
  box.has_mail = true;
}

void collect_warnings() { mailbox().collecting = true; }

std::vector<std::string> take_warnings() {
  Mailbox& box = mailbox();
  if (!box.has_mail) return {};
  const std::lock_guard lock(box.mutex);
  box.has_mail = false;
  return std::exchange(box.messages, {});
}

}  // namespace headrace
