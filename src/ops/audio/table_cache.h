// Keeps the table that an operator made for the last extent it saw; samples seldom differ in it.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

namespace headrace {

// Safe on any thread.
template <class Table>
class TableCache {
 public:
  template <class Make>
  std::shared_ptr<const Table> get(int64_t extent, Make make) const {
    {
      const std::lock_guard lock(last_->mutex);
      if (last_->extent == extent) return last_->table;
    }
    auto table = std::make_shared<const Table>(make());
    const std::lock_guard lock(last_->mutex);
    last_->extent = extent;
    return last_->table = std::move(table);
  }

 private:
  struct Last {
    std::mutex mutex;
    int64_t extent = -1;
    std::shared_ptr<const Table> table;
  };
  std::unique_ptr<Last> last_ = std::make_unique<Last>();
};

}  // namespace headrace
