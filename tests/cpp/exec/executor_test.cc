#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <numeric>
#include <set>
#include <thread>

#include "gpu_test.h"
#include "op/op.h"
#include "pipeline_builder.h"

namespace headrace {
namespace {

using namespace std::chrono_literals;
using Values = std::vector<int64_t>;

std::atomic<bool> reads_are_stalled = false;
std::atomic<int> reads_in_flight = 0, most_reads_in_flight = 0, reads_ended = 0;
std::atomic<int> now_decoding = 0, most_decoding = 0;

// Gives its record numbers.
struct Count {
  SamplingOptions options;
  int delay_us;
  bool decodes;

  static void describe(Schema<Count>& s) {
    s.arg(&Count::delay_us, "delay_us", 0, "");
    s.arg(&Count::decodes, "decodes", false, "");
  }
  const SamplingOptions& sampling() const { return options; }
  int64_t size() const { return 1000; }
  uint64_t fingerprint() const { return 0; }
  std::string name(int64_t record) const { return fmt::format("record {}", record); }
  void load(int64_t record, Sample& sample) const {
    most_reads_in_flight = std::max<int>(most_reads_in_flight, ++reads_in_flight);
    std::this_thread::sleep_for(delay_us * 1us);
    while (reads_are_stalled) std::this_thread::sleep_for(1ms);
    reads_in_flight--, reads_ended++;
    if (decodes) {
      const std::lock_guard decoding(sample.workspace().decoding());
      most_decoding = std::max<int>(most_decoding, ++now_decoding);
      std::this_thread::sleep_for(200us);
      now_decoding--;
    }
    *sample.allocate_output(0, {}, DType::kInt64).as<int64_t>() = record;
    sample.set_source_info(0, name(record));
  }
};

// Adds a random number, and takes a random time, so that iterations overtake each other.
struct Jitter {
  int64_t range;
  std::vector<int64_t> refused;

  static void describe(Schema<Jitter>& s) {
    s.input("x", "");
    s.random();
    s.arg(&Jitter::range, "range", 1, "");
    s.arg(&Jitter::refused, "refused", {}, "");
  }
  void run(Sample& sample) const {
    const int64_t x = *sample.input(0).as<int64_t>();
    require(std::count(refused.begin(), refused.end(), x) == 0, "{} is refused", x);
    Random random = sample.random();
    std::this_thread::sleep_for(random.below(200) * 1us);
    *sample.allocate_output(0, {}, DType::kInt64).as<int64_t>() = x + random.below(range);
  }
};

// Has state, so it must see iterations in order.
struct RunningSum {
  int64_t sum;

  static void describe(Schema<RunningSum>& s) { s.input("x", ""); }
  void run(Batch& batch) {
    Values sums(batch.size());
    batch.workspace().parallel_for(batch.size(), [&](int i, int thread) {
      require(thread >= 0 && thread < batch.node().num_threads, "no thread {}", thread);
      sums[i] = *batch[i].input(0).as<int64_t>();
    });
    for (int64_t& value : sums) value = sum += value;
    batch.share_output(0, numbers(sums));
  }
  std::string save_state() const { return std::to_string(sum); }
  void restore_state(std::string_view state) { sum = std::stoll(std::string(state)); }
};

// Sample x has x elements.
struct Repeat {
  static void describe(Schema<Repeat>& s) { s.input("x", ""); }
  void run(Sample& sample) const {
    const int64_t x = *sample.input(0).as<int64_t>();
    std::fill_n(sample.allocate_output(0, {x}, DType::kInt64).as<int64_t>(), x, x);
  }
};

[[maybe_unused]] const Registered kRegistered[] = {
    register_op<Count>("test__Count"), register_op<Jitter>("test__Jitter"),
    register_op<RunningSum>("test__RunningSum"), register_op<Repeat>("test__Repeat")};

Values run_many(const PipelineDef& def, int iterations) {
  Pipeline pipeline(def);
  for (int i = 0; i < iterations; i++) pipeline.schedule();
  Values all;
  for (int i = 0; i < iterations; i++) {
    for (const int64_t value : values_of(pop(pipeline).lists[0])) all.push_back(value);
  }
  return all;
}

PipelineDef passthrough(PipelineBuilder::Arguments arguments = {}) {
  PipelineBuilder b;
  return b.with_outputs({b.add("ExternalSource", "in", {}, std::move(arguments))});
}

TEST(Executor, ResultsDoNotDependOnThreadsOrDepth) {
  std::set<Values> results;
  for (const auto& [threads, depth] : {std::pair{1, 1}, {2, 3}, {7, 2}, {3, 8}}) {
    PipelineBuilder b(5, threads, depth);
    EdgeRef x = b.add("test__Jitter", "a", {b.add("test__Count", "count")}, {{"range", 1000}});
    x = b.add("test__Jitter", "b", {b.add("test__RunningSum", "sum", {x})}, {{"range", 1000}});
    results.insert(run_many(b.with_outputs({x}), 20));
  }
  EXPECT_EQ(results.size(), 1u);
}

TEST(Executor, StatefulOperatorsSeeIterationsInOrder) {
  PipelineBuilder b(3, 4, 4);
  const EdgeRef x = b.add("test__Jitter", "jitter", {b.add("test__Count", "count")});
  const Values sums = run_many(b.with_outputs({b.add("test__RunningSum", "sum", {x})}), 40);
  for (size_t i = 0; i < sums.size(); i++) ASSERT_EQ(sums[i], i * (i + 1) / 2);
}

TEST(Executor, AnOperatorsOwnSeedOverridesThePipelines) {
  const auto draw = [](int64_t pipeline_seed, int64_t own_seed) {
    PipelineBuilder b;
    b.def.params.seed = pipeline_seed;
    const EdgeRef x = b.add("test__Jitter", "jitter", {b.add("test__Count", "count")},
                            {{"range", 1 << 30}, {"seed", own_seed}});
    return run_many(b.with_outputs({x}), 2);
  };
  EXPECT_EQ(draw(1, 7), draw(2, 7));
  EXPECT_NE(draw(1, -1), draw(2, -1));
}

TEST(Executor, ReportsTheFirstFailedSampleAndGoesOn) {
  PipelineBuilder b(4, 4);
  const EdgeRef x =
      b.add("test__Jitter", "jitter", {b.add("test__Count", "count")}, {{"refused", Values{7, 5}}});
  b.def.ops.back().origin = {{"train.py", 12, "graph", "x = fn.jitter(x)"}};
  Pipeline pipeline(b.with_outputs({x}));
  EXPECT_EQ(values_of(run(pipeline).lists[0]), (Values{0, 1, 2, 3}));
  EXPECT_TRUE(
      fails_with("test__Jitter: record 5: 5 is refused\nThe operator was added at:\n  File "
                 "\"train.py\", line 12",
                 [&] { run(pipeline); }));
  EXPECT_EQ(values_of(run(pipeline).lists[0]), (Values{8, 9, 10, 11}));
}

TEST(Executor, OutputsOutliveLaterIterationsAndThePipeline) {
  std::vector<Outputs> held;
  {
    PipelineBuilder b(600);
    Pipeline pipeline(b.with_outputs({b.add("test__Count", "count")}));
    for (int i = 0; i < 5; i++) held.push_back(run(pipeline));
    pipeline.schedule();
  }
  for (int i = 0; i < 5; i++) {
    ASSERT_TRUE(held[i].lists[0].is_dense());
    EXPECT_EQ(values_of(held[i].lists[0])[7], (600 * i + 7) % 1000);
  }
}

TEST(Executor, ANodeThatIsTwoOutputsGivesTwoBuffers) {
  PipelineBuilder b;
  const EdgeRef x = b.add("test__Count", "count");
  Pipeline pipeline(b.with_outputs({x, x}));
  const Outputs outputs = run(pipeline);
  *outputs.lists[0].samples[0].as<int64_t>() = 9;
  EXPECT_EQ(values_of(outputs.lists[1]), (Values{0, 1, 2, 3}));
}

TEST(Executor, EqualShapesComeOutDenseAlsoAfterRaggedOnes) {
  PipelineBuilder b;
  Pipeline pipeline(
      b.with_outputs({b.add("test__Repeat", "repeat", {b.add("ExternalSource", "in")})}));
  for (const Values& sizes : {Values{2, 0, 3}, {2, 2}, {3, 3, 3}, {1, 1}, {1, 2}, {0, 0}}) {
    pipeline.feed("in", numbers(sizes));
    const TensorList list = run(pipeline).lists[0];
    Values expected;
    for (const int64_t size : sizes) expected.insert(expected.end(), size, size);
    EXPECT_EQ(values_of(list), expected);
    EXPECT_EQ(list.is_dense(), sizes[0] == sizes[1]);
  }
}

TEST(Executor, ReadsThatBlockOverlapBeyondTheWorkers) {
  most_reads_in_flight = 0;
  PipelineBuilder b(32, 1);
  Values expected(32 * 8);
  std::iota(expected.begin(), expected.end(), 0);
  const EdgeRef x = b.add("test__Count", "count", {}, {{"delay_us", 3000}});
  EXPECT_EQ(run_many(b.with_outputs({x}), 8), expected);
  EXPECT_GT(most_reads_in_flight, 1);
}

TEST(Executor, NoMoreReadersDecodeAtOnceThanThereAreWorkers) {
  PipelineBuilder b(32, 2);
  run_many(
      b.with_outputs({b.add("test__Count", "count", {}, {{"delay_us", 3000}, {"decodes", true}})}),
      8);
  EXPECT_LE(most_decoding, 2);
}

// Takes scratch memory in its first call only, and gives what the worker's pool holds.
struct Hoard {
  static void describe(Schema<Hoard>& s) { s.input("x", ""); }
  void run(Sample& sample) const {
    if (*sample.input(0).as<int64_t>() == 0)
      scratch<char>(1 << 24), hoarder = &Pool::for_this_thread();
    *sample.allocate_output(0, {}, DType::kInt64).as<int64_t>() =
        static_cast<int64_t>(hoarder.load()->bytes());
  }
  static inline std::atomic<Pool*> hoarder;
};
const auto hoard_registered = register_op<Hoard>("test__Hoard");

TEST(Executor, AHugeSamplesMemoryGoesSoonAlsoWithMoreWorkersThanSamples) {
  PipelineBuilder b(1, 16, 1);
  Pipeline pipeline(
      b.with_outputs({b.add("test__Hoard", "hoard", {b.add("test__Count", "count")})}));
  // One at a time, so that no later call overtakes the one that hoards.
  Values held(200);
  for (int64_t& bytes : held) bytes = values_of(run(pipeline).lists[0])[0];
  EXPECT_GE(held.front(), 1 << 24);
  EXPECT_LT(held.back(), 1 << 24);
}

TEST(Executor, AStalledReadHoldsUpNeitherPopNorDestruction) {
  reads_are_stalled = true;
  {
    PipelineBuilder b;
    Pipeline pipeline(b.with_outputs({b.add("test__Count", "count")}));
    pipeline.schedule();
    while (reads_in_flight == 0) std::this_thread::yield();
    EXPECT_FALSE(pipeline.pop(5ms).has_value());
  }
  reads_are_stalled = false;
  while (reads_in_flight > 0) std::this_thread::yield();
}

TEST(Executor, AMemoryLimitCapsPrefetchingButNeverStopsIt) {
  // Each sample is a number, with a handle in the table and another in the output.
  constexpr int64_t kBatchBytes = 4 * (sizeof(int64_t) + 2 * sizeof(Tensor));
  for (const auto& [limit, batches] : {std::pair{int64_t{1}, 1}, {3 * kBatchBytes + 8, 3}}) {
    PipelineBuilder b(4, 2, 8);
    b.def.params.memory_limit = limit;
    Pipeline pipeline(b.with_outputs({b.add("test__Count", "count")}));
    reads_ended = 0;
    for (int i = 0; i < 8; i++) pipeline.schedule();
    for (int popped = 0; popped < 8; popped++) {
      const int allowed = 4 * std::min(8, popped + batches);
      while (reads_ended < allowed) std::this_thread::yield();
      std::this_thread::sleep_for(1ms);
      ASSERT_EQ(reads_ended, allowed);
      EXPECT_EQ(values_of(pop(pipeline).lists[0])[0], 4 * popped);
    }
  }
}

TEST(Executor, AForkedChildGetsAnError) {
  auto pipeline = std::make_unique<Pipeline>(passthrough());
  const pid_t child = fork();
  if (child == 0) {
    const bool refused = fails_with("forked", [&] { pipeline->schedule(); });
    pipeline.reset();
    _exit(refused ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Inputs, AnIterationWaitsUntilItIsFed) {
  Pipeline pipeline(passthrough({{"blocking", true}}));
  pipeline.schedule();
  EXPECT_FALSE(pipeline.pop(1ms).has_value());
  const std::jthread feeder([&] { pipeline.feed("in", numbers({4, 5})); });
  EXPECT_EQ(values_of(pop(pipeline).lists[0]), (Values{4, 5}));
}

TEST(Inputs, PopRefusesToWaitForWhatWillNotCome) {
  Pipeline pipeline(passthrough());
  EXPECT_TRUE(fails_with("no iteration is scheduled", [&] { pop(pipeline); }));
  EXPECT_TRUE(fails_with("no data was fed to input \"in\"", [&] { run(pipeline); }));
  EXPECT_EQ(pipeline.num_scheduled(), 0);
}

TEST(Inputs, FeedingCopiesUnlessAskedToShare) {
  Pipeline pipeline(passthrough());
  const TensorList batch = numbers({1, 2});
  pipeline.feed("in", batch);
  pipeline.feed("in", batch, {.share = true});
  *batch.samples[0].as<int64_t>() = 9;
  EXPECT_EQ(values_of(run(pipeline).lists[0]), (Values{1, 2}));
  EXPECT_EQ(run(pipeline).lists[0].samples[0].data, batch.samples[0].data);
}

TEST(Inputs, WritingToAnOutputDoesNotChangeARepeatedBatch) {
  Pipeline pipeline(passthrough({{"repeat_last", true}}));
  pipeline.feed("in", numbers({1, 2}));
  *run(pipeline).lists[0].samples[0].as<int64_t>() = 9;
  EXPECT_EQ(values_of(run(pipeline).lists[0]), (Values{1, 2}));
}

TEST(Inputs, BatchesThatBreakTheDeclarationAreRefusedWhenFed) {
  Pipeline pipeline(passthrough({{"ndim", 1}}));
  EXPECT_TRUE(fails_with("of 1 axes, got 0", [&] { pipeline.feed("in", numbers({1})); }));
  EXPECT_TRUE(
      fails_with("1 to 4 samples, got 5", [&] { pipeline.feed("in", numbers(Values(5))); }));
  EXPECT_TRUE(fails_with("no input \"out\"", [&] { pipeline.feed("out", numbers({1})); }));
}

TEST(Inputs, MustAgreeOnTheBatchSize) {
  PipelineBuilder b;
  b.add("ExternalSource", "unused");
  Pipeline pipeline(b.with_outputs({b.add("ExternalSource", "a"), b.add("ExternalSource", "b")}));
  pipeline.feed("a", numbers({1}));
  pipeline.feed("b", numbers({1, 2}));
  pipeline.feed("unused", numbers({1, 2, 3}));
  EXPECT_TRUE(fails_with("\"a\" has 1 samples and \"b\" has 2", [&] { run(pipeline); }));
}

using ExecutorOnGpu = GpuTest;

TEST_F(ExecutorOnGpu, RunningAheadChangesNeitherBatchesNorCheckpoints) {
  PipelineBuilder b(2, 4, 2);
  b.def.params.enable_checkpointing = true;
  const EdgeRef count = b.add("test__Count", "count", {}, {{"delay_us", int64_t{300}}});
  const PipelineDef def = b.with_outputs({{count.name, Device::kGpu}});
  Pipeline pipeline(def);
  for (int64_t i = 0; i < 40; i++) {
    ASSERT_EQ(values_of(run(pipeline).lists[0]), (Values{2 * i, 2 * i + 1}));
  }
  Pipeline resumed(def);
  resumed.restore(pipeline.checkpoint());
  EXPECT_EQ(values_of(run(resumed).lists[0]), (Values{80, 81}));
}

TEST_F(ExecutorOnGpu, DataSurvivesRoundTripsBetweenDevices) {
  PipelineBuilder b(4, 3, 3);
  const EdgeRef in = b.add("ExternalSource", "in", {}, {}, Backend::kGpu);
  const EdgeRef ragged = b.add("test__Repeat", "repeat", {{in.name, Device::kCpu}});
  Pipeline pipeline(b.with_outputs({{ragged.name, Device::kGpu}, in}));
  for (int64_t i = 0; i < 20; i++) {
    pipeline.feed("in", numbers({i, 1}));
    pipeline.schedule();
  }
  std::vector<Outputs> held(20);
  for (Outputs& outputs : held) outputs = pop(pipeline);
  for (int64_t i = 0; i < 20; i++) {
    Values expected(i, i);
    expected.push_back(1);
    EXPECT_TRUE(held[i].lists[0].place.on_gpu() && held[i].lists[0].is_contiguous());
    EXPECT_EQ(values_of(held[i].lists[0]), expected);
    EXPECT_EQ(values_of(held[i].lists[1]), (Values{i, 1}));
  }
}

}  // namespace
}  // namespace headrace
