#include "exec/sampling/sampler.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <string>

#include "core/error.h"

namespace headrace {
namespace {

using Records = std::vector<int64_t>;

Records take(Sampler& sampler, int64_t count) {
  Records records(count);
  for (int64_t& record : records) record = sampler.next();
  return records;
}

Records sorted(Records records) {
  std::sort(records.begin(), records.end());
  return records;
}

Records all_below(int64_t size) {
  Records records(size);
  std::iota(records.begin(), records.end(), 0);
  return records;
}

// The first batches of a data set of ten, as "012 345".
std::string batches(const SamplingOptions& options, int batch_size, int count, uint64_t seed = 7) {
  Sampler sampler(options, 10, batch_size, seed);
  std::string text;
  for (int i = 0; i < count; i++) {
    if (i > 0) text += ' ';
    for (const int64_t record : take(sampler, batch_size)) text += std::to_string(record);
  }
  return text;
}

// Calls `check(options, size, batch_size)` for a seeded mix of all settings.
template <class Check>
void for_many_settings(Check check) {
  Random random(1, 0);
  const auto below = [&](int bound) { return static_cast<int>(random.below(bound)); };
  for (int i = 0; i < 500; i++) {
    SCOPED_TRACE(i);
    const int size = 1 + below(90), shards = 1 + below(std::min(size, 7)), shuffle = below(3);
    check(SamplingOptions{.shard_id = below(shards),
                          .num_shards = shards,
                          .stick_to_shard = below(2) == 1,
                          .pad_last_batch = below(2) == 1,
                          .random_shuffle = shuffle == 1,
                          .shuffle_after_epoch = shuffle == 2,
                          .initial_fill = 1 + below(30),
                          .shuffle_list_first = below(2) == 1},
          size, 1 + below(12));
  }
}

TEST(Sampler, GivesTheSequencesRecordedFromDali) {
  EXPECT_EQ(batches({.shard_id = 2, .num_shards = 3}, 3, 5), "678 901 234 567 890");
  EXPECT_EQ(batches({.shard_id = 2, .num_shards = 3, .stick_to_shard = true}, 3, 4),
            "678 967 896 789");
  EXPECT_EQ(batches({.num_shards = 3, .stick_to_shard = true, .pad_last_batch = true}, 3, 4),
            "012 222 012 222");
  EXPECT_EQ(batches({.pad_last_batch = true}, 4, 4), "0123 4567 8999 0123");

  const SamplingOptions padded{.num_shards = 3, .pad_last_batch = true};
  EXPECT_EQ(batches(padded, 2, 7), "01 22 34 55 67 89 01");
  EXPECT_EQ(batches(padded, 3, 7), "012 222 345 555 678 999 012");
  EXPECT_EQ(batches(padded, 7, 3), "0122222 3455555 6789999");
  EXPECT_EQ(Sampler(padded, 10, 7, 0).padded_size(), 12);
  EXPECT_EQ(Sampler({.pad_last_batch = true}, 10, 4, 0).padded_size(), 10);
  EXPECT_EQ(Sampler({.num_shards = 3}, 10, 4, 0).padded_size(), 10);
}

// A stored checkpoint is only a position in these orders.
TEST(Sampler, ShufflesAsEveryReleaseDoes) {
  EXPECT_EQ(batches({.random_shuffle = true, .initial_fill = 4, .shuffle_list_first = true}, 10, 2),
            "9264301785 2691570483");
  EXPECT_EQ(batches({.shuffle_after_epoch = true}, 10, 2), "4837102956 0263758419");
  Sampler large({.shuffle_after_epoch = true}, 1281167, 256, 7);
  EXPECT_EQ(take(large, 3), (Records{114393, 314493, 166151}));
}

TEST(Sampler, RanksWithDifferentSeedsSplitEveryEpochAndPadWithTheirLastRecord) {
  for_many_settings([](SamplingOptions options, int size, int batch_size) {
    const int shards = options.num_shards;
    const bool rotates = !options.stick_to_shard && !options.shuffle_after_epoch;
    const int padded = ((size + shards - 1) / shards + batch_size - 1) / batch_size * batch_size;
    std::vector<Records> epochs(4);
    for (options.shard_id = 0; options.shard_id < shards; options.shard_id++) {
      Sampler sampler(options, size, batch_size, options.shard_id);
      for (int epoch = 0; epoch < 4; epoch++) {
        const int shard = (options.shard_id + (rotates ? epoch : 0)) % shards;
        const int length = (shard + 1) * size / shards - shard * size / shards;
        for (const int64_t record : take(sampler, length)) epochs[epoch].push_back(record);
        if (!options.pad_last_batch) continue;
        ASSERT_EQ(take(sampler, padded - length), Records(padded - length, epochs[epoch].back()));
      }
    }
    for (const Records& epoch : epochs) ASSERT_EQ(sorted(epoch), all_below(size));
  });
}

TEST(Sampler, SeekingEqualsReading) {
  for_many_settings([](const SamplingOptions& options, int size, int batch_size) {
    Sampler sampler(options, size, batch_size, 3);
    const Records expected = take(sampler, 420);
    for (int position = 400; position >= 0; position -= 5) {
      sampler.seek(position);
      ASSERT_EQ(take(sampler, 20), Records(&expected[position], &expected[position] + 20));
    }
  });
}

TEST(Sampler, SeeksFarWithoutReplaying) {
  Sampler sampler({.shard_id = 1, .num_shards = 3}, 10, 4, 0);
  sampler.seek(4'000'000'000'000'000'005);
  EXPECT_EQ(take(sampler, 3), (Records{8, 9, 0}));
}

TEST(Sampler, OnlyTheWindowFollowsTheSeed) {
  const SamplingOptions window{.random_shuffle = true, .shuffle_list_first = true};
  EXPECT_NE(batches(window, 10, 1, 1), batches(window, 10, 1, 2));
  const SamplingOptions list{.random_shuffle = true, .initial_fill = 1, .shuffle_list_first = true};
  EXPECT_EQ(batches(list, 10, 1, 1), batches(list, 10, 1, 2));
  EXPECT_NE(batches(list, 10, 1), "0123456789");
  const SamplingOptions anew{.shuffle_after_epoch = true};
  EXPECT_EQ(batches(anew, 10, 3, 1), batches(anew, 10, 3, 2));
}

TEST(Sampler, DrawsFromTheNextInitialFillRecords) {
  Sampler sampler({.random_shuffle = true, .initial_fill = 16}, 5000, 1, 1);
  int64_t furthest_ahead = 0;
  for (int i = 0; i < 5000; i++) furthest_ahead = std::max(furthest_ahead, sampler.next() - i);
  EXPECT_EQ(furthest_ahead, 15);
}

TEST(Sampler, MakesAllOrdersEquallyLikely) {
  for (const bool by_window : {false, true}) {
    Sampler sampler({.random_shuffle = by_window, .shuffle_after_epoch = !by_window}, 4, 1, 1);
    std::map<Records, int> counts;
    for (int epoch = 0; epoch < 24000; epoch++) counts[take(sampler, 4)]++;
    EXPECT_EQ(counts.size(), 24);
    for (const auto& [order, count] : counts) EXPECT_NEAR(count, 1000, 125);  // 4 sigma
  }
}

TEST(Sampler, MixesTheClassesOfASortedList) {
  Sampler sampler({.shuffle_after_epoch = true}, 1281167, 256, 1);
  double classes = 0;
  for (int batch = 0; batch < 100; batch++) {
    std::set<int64_t> seen;
    for (const int64_t record : take(sampler, 256)) seen.insert(record * 1000 / 1281167);
    classes += static_cast<double>(seen.size()) / 100;
  }
  EXPECT_NEAR(classes, 225.96, 2);  // 1000 * (1 - 0.999^256)
}

TEST(Sampler, RefusesImpossibleOptions) {
  for (const SamplingOptions& options : {SamplingOptions{.shard_id = -1},
                                         {.shard_id = 2, .num_shards = 2},
                                         {.num_shards = 0},
                                         {.num_shards = 11},
                                         {.random_shuffle = true, .shuffle_after_epoch = true},
                                         {.random_shuffle = true, .initial_fill = 0}}) {
    EXPECT_THROW(Sampler(options, 10, 4, 0), Error);
  }
  EXPECT_THROW(Sampler({}, 0, 4, 0), Error);
  EXPECT_THROW(Sampler({}, 10, 4, 0).seek(-1), Error);
}

}  // namespace
}  // namespace headrace
