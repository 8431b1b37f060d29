#include "exec/output_queue.h"

#include <algorithm>
#include <utility>

#include "core/warning.h"

namespace headrace {
namespace {

// A sample that stands in for a skipped one must not share its memory: users write to outputs.
bool has_twins(const TensorList& list) {
  std::set<const void*> seen;
  return std::ranges::any_of(list.samples, [&](const Tensor& sample) {
    return sample.bytes() > 0 && !seen.insert(sample.data).second;
  });
}

}  // namespace

bool OutputQueue::absorb(IterationResult& result) {
  bool is_used_up = true;
  const bool is_whole = result.failures.empty() && offset_ == 0 && num_gathered() == 0;
  if (is_whole || std::holds_alternative<Error>(result.outcome)) {
    next_.outcome = std::move(result.outcome);
    next_.is_scattered = false;
    is_complete_ = true;
    failures_in_a_row_ = 0;
  } else {
    try {
      is_used_up = gather(result);
    } catch (const Error& error) {
      next_.outcome = error;
      is_complete_ = true;
    }
  }
  if (is_used_up) {
    offset_ = 0;
    next_.progress.push_back(std::move(result.progress));
  }
  return is_used_up;
}

std::optional<OutputQueue::Delivery> OutputQueue::deliver() {
  if (!std::exchange(is_complete_, false)) return std::nullopt;
  return std::exchange(next_, {});
}

int OutputQueue::num_gathered() const {
  const auto& lists = std::get<Outputs>(next_.outcome).lists;
  return lists.empty() ? 0 : lists[0].size();
}

bool OutputQueue::gather(IterationResult& result) {
  const auto& from = std::get<Outputs>(result.outcome);
  const int num_good = result.size - static_cast<int>(result.failures.size());
  for (const TensorList& list : from.lists) {
    require(list.size() == num_good,
            "a sample cannot be skipped where an output holds only part of the batch");
  }
  next_.is_scattered = true;
  std::get<Outputs>(next_.outcome).traces = from.traces;
  std::get<Outputs>(next_.outcome).data_ids = from.data_ids;
  append(from, 0, 0);

  // Earlier batches drew on this result to replace what they skipped. To keep the epoch's length
  // from here on, those samples come twice.
  if (result.replacement == Replacement::kNextInBatch && num_gathered() == 0) offset_ = 0;
  const bool must_be_full = result.replacement == Replacement::kNextRecord || num_gathered() > 0;

  auto failure = result.failures.begin();
  while (failure != result.failures.end() && failure->sample < offset_) ++failure;
  for (; offset_ < result.size && num_gathered() < batch_size_; offset_++) {
    // The outputs lack the failed samples, so this is the next good one's row.
    const int row = offset_ - static_cast<int>(failure - result.failures.begin());
    if (failure == result.failures.end() || failure->sample != offset_) {
      failures_in_a_row_ = 0;
      append(from, row, 1);
      continue;
    }
    if (result.replacement == Replacement::kLeftToCaller) {
      std::get<Outputs>(next_.outcome)
          .failures.emplace_back(offset_, (failure++)->description.cause);
      continue;
    }
    note(*failure++);
    if (result.replacement == Replacement::kNextInBatch && num_good > 0) {
      failures_in_a_row_ = 0;  // or one bad file that pads a batch would count for each copy
      append(from, row % num_good, 1);
    }
  }
  is_complete_ = !must_be_full || num_gathered() == batch_size_;
  if (is_complete_ && num_gathered() == 0 && !result.may_be_empty) {
    const Error& first = result.failures.front().error;
    fail(first.kind(), "no sample of the batch is good, so none can be skipped: {}", first.what());
  }
  return offset_ == result.size;
}

void OutputQueue::append(const Outputs& from, int row, int count) {
  std::vector<TensorList>& lists = std::get<Outputs>(next_.outcome).lists;
  lists.resize(from.lists.size());
  for (size_t i = 0; i < lists.size(); i++) {
    const auto first = from.lists[i].samples.begin() + row;
    lists[i].place = from.lists[i].place;
    lists[i].samples.insert(lists[i].samples.end(), first, first + count);
  }
}

void OutputQueue::note(const Failure& failure) {
  const SkippedSample& sample = failure.description;
  // A sample counts once, though a random window may give it another cause each time.
  const bool is_known_sample = !sample.source.empty() || failure.content_hash != 0;
  const bool is_new = seen_
                          .emplace(sample.source, failure.content_hash, sample.operator_name,
                                   is_known_sample ? "" : sample.cause)
                          .second;
  if (is_new) {
    skipped_.push_back(sample);
    warn(fmt::format("skipped {}: {}", sample.source.empty() ? "a sample" : sample.source,
                     sample.cause));
  }
  // A small data set with no good sample never has many different failures.
  if (++failures_in_a_row_ > budget_ || (is_new && std::ssize(skipped_) > budget_)) {
    fail(failure.error.kind(), "more than `max_skipped`={} samples have failed; the last: {}",
         budget_, failure.error.what());
  }
}

void pack(Outputs& outputs, Memory& memory) {
  for (TensorList& list : outputs.lists) {
    list = TensorList::of(list.place, std::move(list.samples));
    if (!list.is_contiguous() && (list.place.on_gpu() || list.is_uniform() || has_twins(list))) {
      list = memory.clone(list);
    }
  }
}

}  // namespace headrace
