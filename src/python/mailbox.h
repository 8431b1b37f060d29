// Where a pipeline's operators leave calls for the thread that runs their Python functions.
//
// Only that thread, which Python owns, ever takes the GIL. Both sides copy what they hand over and
// share nothing else, so either may go away at any time without waiting for the other.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/tensor_list.h"

namespace headrace::python {

struct Call {
  int64_t function = 0;
  int size = 0;
  std::optional<int> gpu_id;
  std::vector<TensorList> inputs;  // complete, and the function's to keep or change
};

struct Reply {
  std::vector<TensorList> outputs;  // complete
  std::optional<std::string> error;
  std::optional<int> failed_sample;
  int64_t queued = 0;  // nanoseconds behind other calls; the mailbox sets it
};

class Mailbox {
 public:
  // Operators that are made from now on find this mailbox by their function's number.
  static std::shared_ptr<Mailbox> open(const std::vector<int64_t>& functions);
  static std::shared_ptr<Mailbox> find(int64_t function);

  // For operators. Sleeps until the reply comes; throws if the mailbox is closed first.
  Reply call(Call call);

  // For the Python thread, in turns. `take` sleeps, and gives nothing once the mailbox is closed.
  std::optional<Call> take();
  void reply(Reply reply);

  void close();
  bool is_closed() const;

 private:
  struct Exchange {
    Call call;
    std::optional<Reply> reply;
    int64_t posted = 0, taken = 0;
  };

  mutable std::mutex mutex_;
  std::condition_variable has_call_, has_reply_;
  std::deque<std::shared_ptr<Exchange>> exchanges_;  // the first one is being served
  bool is_closed_ = false;
};

}  // namespace headrace::python
