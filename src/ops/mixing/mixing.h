// What Mixup and Cutmix share: who mixes with whom and how much, and the labels that result.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "op/batch.h"
#include "op/schema_builder.h"

namespace headrace::arrays {

class Mixing {
 public:
  struct Pair {
    int partner = 0;           // in the batch
    float share = 1;           // of the sample itself; 1 if it is not mixed
    Random random;             // for any further draws
    std::vector<float> label;  // the sample's own, with a value for each class
  };

  // Comes after the input of images.
  static void describe(Schema<Mixing>& s);
  void init(const Node& node) const;

  // Declares both outputs, and returns an entry for each sample that is left in the batch.
  std::vector<Pair> pair_up(Batch& batch) const;

  static void write_labels(Batch& batch, std::span<const Pair> pairs);

 private:
  Pair draw(const Sample& sample) const;
  std::vector<float> read_label(const View& label) const;

  PerSample<float> alpha_, probability_;
  std::optional<int> num_classes_;
};

}  // namespace headrace::arrays
