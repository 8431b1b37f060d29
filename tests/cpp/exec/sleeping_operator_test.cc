#include <gtest/gtest.h>

#include <atomic>

#include "op/op.h"
#include "pipeline_builder.h"

namespace headrace {
namespace {

std::atomic<int> samples_counted = 0;

struct Tally {
  static void describe(Schema<Tally>& s) { s.input("x", ""); }
  void run(Sample& sample) const {
    sample.share_output(0, sample.input(0));
    samples_counted++;
    samples_counted.notify_all();
  }
};

// Sleeps until it is cancelled.
class Sleeper final : public BatchOperator {
 public:
  struct Arguments {
    static void describe(Schema<Arguments>& s) { s.input("x", ""); }
  };

  bool is_pure() const override { return false; }
  bool sleeps() const override { return true; }
  void run(Batch& /*batch*/) override {
    is_cancelled_.wait(false);
    fail("cancelled");
  }
  void cancel() override {
    is_cancelled_ = true;
    is_cancelled_.notify_all();
  }

 private:
  std::atomic<bool> is_cancelled_ = false;
};

[[maybe_unused]] const Registered kSleepers[] = {
    register_op<Tally>("test__Tally"),
    register_wrapped<Sleeper::Arguments>(
        "test__Sleeper", {Backend::kCpu},
        [](const Sleeper::Arguments&, const Node&) { return std::make_unique<Sleeper>(); })};

TEST(SleepingOperator, HoldsUpNeitherTheOnlyWorkerNorDestruction) {
  samples_counted = 0;
  PipelineBuilder b(2, 1, 3);
  const EdgeRef counted = b.add("test__Tally", "tally", {b.add("ExternalSource", "in")});
  Pipeline pipeline(b.with_outputs({b.add("test__Sleeper", "sleeper", {counted})}));
  for (int i = 0; i < 3; i++) {
    pipeline.feed("in", numbers({1, 2}));
    pipeline.schedule();
  }
  for (int seen = 0; seen < 6; seen = samples_counted) samples_counted.wait(seen);
  EXPECT_FALSE(pipeline.pop(std::chrono::milliseconds(1)).has_value());
}

}  // namespace
}  // namespace headrace
