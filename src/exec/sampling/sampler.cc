#include "exec/sampling/sampler.h"

#include "core/error.h"

namespace headrace {
namespace {

// Not the user's seed: ranks with different seeds must still split one order between them.
constexpr uint64_t kListSeed = 0x4865616472616365;

void check(const SamplingOptions& options, int64_t size, int batch_size) {
  require(batch_size > 0, "the batch size must be positive, got {}", batch_size);
  require(options.num_shards > 0, "`num_shards` must be positive, got {}", options.num_shards);
  require(options.shard_id >= 0 && options.shard_id < options.num_shards,
          "`shard_id` must be from 0 to {} as `num_shards` is {}, got {}", options.num_shards - 1,
          options.num_shards, options.shard_id);
  require(!options.random_shuffle || !options.shuffle_after_epoch || !options.file_ends.empty(),
          "`random_shuffle` and `shuffle_after_epoch` cannot both be set");
  require(!options.random_shuffle || options.initial_fill > 0,
          "`initial_fill` must be positive, got {}", options.initial_fill);
  require(size > 0, "the data set has no samples");
  require(size >= options.num_shards, "`num_shards` is {}, but the data set has only {} sample(s)",
          options.num_shards, size);
}

}  // namespace

Sampler::Sampler(const SamplingOptions& options, int64_t size, int batch_size, uint64_t seed)
    : options_(options), size_(size), batch_size_(batch_size), seed_(seed) {
  check(options, size, batch_size);
  start(0);
}

int64_t Sampler::next() {
  if (left_ == 0) start(epoch_ + 1);
  advance();
  if (file_order_) return (*file_order_)(place_);
  return list_order_ ? (*list_order_)(place_) : place_;
}

void Sampler::seek(int64_t position) {
  require(position >= 0, "a reader's position cannot be negative, got {}", position);

  // Lengths differ only where unpadded shards take turns, and a full turn reads the whole list.
  const bool uneven = rotates() && !options_.pad_last_batch;
  const int64_t period = uneven ? size_ : length_of(0);
  int64_t epoch = position / period * (uneven ? options_.num_shards : 1);
  position %= period;
  while (position >= length_of(epoch)) position -= length_of(epoch++);

  start(epoch);
  for (; position > 0; position--) advance();
}

int64_t Sampler::padded_size() const {
  return options_.pad_last_batch ? largest_shard() * options_.num_shards : size_;
}

Sampler::Range Sampler::shard_of(int64_t epoch) const {
  const int64_t shard = (options_.shard_id + (rotates() ? epoch : 0)) % options_.num_shards;
  return {shard * size_ / options_.num_shards, (shard + 1) * size_ / options_.num_shards};
}

int64_t Sampler::length_of(int64_t epoch) const {
  if (!options_.pad_last_batch) return shard_of(epoch).size();
  return round_up(largest_shard(), batch_size_);
}

void Sampler::start(int64_t epoch) {
  epoch_ = epoch;
  left_ = length_of(epoch);
  unread_ = shard_of(epoch);
  if (options_.shuffle_after_epoch) {
    const std::optional<int64_t>& own = options_.epoch_seed;
    const uint64_t key = mix_seed(own ? mix_seed(kListSeed, *own) : kListSeed, epoch);
    if (options_.file_ends.empty()) {
      list_order_.emplace(size_, key);
    } else {
      file_order_.emplace(options_.file_ends, key);
    }
  } else if (options_.random_shuffle && options_.shuffle_list_first) {
    list_order_.emplace(size_, kListSeed);
  }

  random_ = Random(seed_, epoch);
  const int fill = options_.random_shuffle ? options_.initial_fill : 1;
  window_.clear();
  while (std::ssize(window_) < fill && unread_.size() > 0) window_.push_back(unread_.begin++);
}

void Sampler::advance() {
  left_--;
  if (window_.empty()) return;  // only padding is left

  int64_t& slot = window_[window_.size() > 1 ? random_.below(window_.size()) : 0];
  place_ = slot;
  if (unread_.size() > 0) {
    slot = unread_.begin++;
  } else {
    slot = window_.back();
    window_.pop_back();
  }
}

}  // namespace headrace
