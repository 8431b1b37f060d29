#include "io/datasets/blocks.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <optional>
#include <utility>

#include "core/error.h"
#include "io/fs/read_group.h"

namespace headrace::io {
namespace {

// Large enough to be worth a round trip, and small enough for hundreds to be mixed in memory.
constexpr int64_t kBlockBytes = 1 << 20, kMostRecordsInBlock = 256;

constexpr int64_t kUnclaimedBytes = 1 << 30;

}  // namespace

int64_t BlockLayout::records_per_block(int64_t record_bytes) {
  return std::clamp<int64_t>(kBlockBytes / record_bytes, 1, kMostRecordsInBlock);
}

size_t BlockLayout::part_of(int64_t record) const {
  return std::ranges::upper_bound(ends, record) - ends.begin();
}

RecordRange BlockLayout::block_of(int64_t record) const {
  const RecordRange part = records_of(part_of(record));
  if (most == 0) return part;
  const int64_t first = record / most * most;
  return {std::max(part.begin, first), std::min(part.end, first + most)};
}

struct BlockReader::Slot {
  explicit Slot(RecordRange range) : records(range) {}

  const RecordRange records;

  // Guarded by the reader's mutex.
  int64_t claims = 0;
  bool is_wanted = false;

  std::mutex mutex;
  std::condition_variable changed;
  bool is_being_fetched = false;
  std::shared_ptr<const Block> block;
  std::optional<Error> failure;
};

std::shared_ptr<BlockReader::Slot> BlockReader::slot_of(RecordRange records) const {
  if (slots_.size() >= sweep_at_) {
    std::erase_if(slots_, [](const auto& entry) { return entry.second.expired(); });
    sweep_at_ = 2 * slots_.size() + 64;
  }
  std::weak_ptr<Slot>& entry = slots_[records.begin];
  std::shared_ptr<Slot> slot = entry.lock();
  if (!slot) entry = slot = std::make_shared<Slot>(records);
  return slot;
}

// At the ends of a rank's share, and after resuming, only some of a block's records are wanted.
BlockReader::Claim BlockReader::claim(int64_t record) const {
  const RecordRange records = layout_.block_of(record % layout_.size());
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<Slot> slot = slot_of(records);
  slot->claims++;
  const bool is_worth_it = layout_.most == 0 || 4 * slot->claims >= 3 * records.size();
  if (!is_worth_it || std::exchange(slot->is_wanted, true)) return {slot};
  return {slot, [self = shared_from_this(), weak = std::weak_ptr(slot)] {
            try {
              if (const std::shared_ptr<Slot> claimed = weak.lock()) self->fill(*claimed);
            } catch (const std::exception&) {
              return;  // whoever reads one of its records hears of it
            }
          }};
}

std::shared_ptr<const BlockReader::Block> BlockReader::block_with(int64_t record) const {
  if (layout_.most > 0 && !layout_.is_preferred) return nullptr;
  const RecordRange records = layout_.block_of(record % layout_.size());
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Slot> slot = slot_of(records);
  if (!slot->is_wanted) {
    if (layout_.most > 0) return nullptr;
    keep(slot);
  }
  lock.unlock();
  return fill(*slot);
}

// Otherwise the whole block would be fetched again for each of its records.
void BlockReader::keep(const std::shared_ptr<Slot>& slot) const {
  slot->is_wanted = true;
  while (unclaimed_.size() > 1 && unclaimed_records_ > kUnclaimedBytes / layout_.record_bytes) {
    unclaimed_records_ -= unclaimed_.front()->records.size();
    unclaimed_.pop_front();
  }
  unclaimed_records_ += slot->records.size();
  unclaimed_.push_back(slot);
}

std::shared_ptr<const BlockReader::Block> BlockReader::fill(Slot& slot) const {
  std::unique_lock lock(slot.mutex);
  const bool has_waited = slot.is_being_fetched;
  while (slot.is_being_fetched) {
    slot.changed.wait_for(lock, std::chrono::milliseconds(50));
    ReadGroup::throw_if_ended();
  }
  if (slot.block) return slot.block;
  if (slot.failure) {
    // Damage stays. A failing system is tried again, but not by all who waited for the last try.
    const ErrorKind kind = slot.failure->kind();
    if (kind != ErrorKind::kSystem && kind != ErrorKind::kOutOfMemory) throw Error(*slot.failure);
    if (has_waited) ReadGroup::give_up(*slot.failure);
  }

  slot.is_being_fetched = true;
  lock.unlock();
  std::shared_ptr<const Block> block;
  std::exception_ptr failure;
  try {
    block = fetch(slot.records);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  lock.lock();
  slot.is_being_fetched = false;
  slot.changed.notify_all();
  if (!failure) return slot.block = block;
  slot.failure = Error::from(failure);
  throw Error(*slot.failure);
}

}  // namespace headrace::io
