// Turns iterations' results into the batches that the consumer gets. It replaces the samples that
// were skipped, and gives an error once there are too many.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "exec/iteration.h"

namespace headrace {

// Its owner serialises calls.
class OutputQueue {
 public:
  struct Delivery {
    std::variant<Outputs, Error> outcome;
    bool is_scattered = false;       // its lists must still be packed
    std::vector<Progress> progress;  // of the iterations that it used up
  };

  explicit OutputQueue(const PipelineParams& params)
      : batch_size_(params.max_batch_size), budget_(params.max_skipped) {}

  // Takes what the next batch needs from the oldest result. Returns whether that is used up.
  bool absorb(IterationResult& result);

  // The batch, once enough has been absorbed.
  std::optional<Delivery> deliver();

  // How many samples of the oldest result earlier batches have taken or skipped.
  int offset() const { return offset_; }
  void set_offset(int offset) { offset_ = offset; }

  const std::vector<SkippedSample>& skipped() const { return skipped_; }

 private:
  bool gather(IterationResult& result);
  void append(const Outputs& from, int row, int count);
  void note(const Failure& failure);
  int num_gathered() const;

  int batch_size_, budget_;
  int offset_ = 0;
  Delivery next_;
  bool is_complete_ = false;

  std::vector<SkippedSample> skipped_;
  std::set<std::tuple<std::string, uint64_t, std::string, std::string>> seen_;
  int64_t failures_in_a_row_ = 0;
};

// Gives the lists of a scattered delivery the form that `Outputs` promises.
void pack(Outputs& outputs, Memory& memory);

}  // namespace headrace
