// Fusable operators in a row, and the one pass over a sample that does the work of them all.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "op/fusable.h"

namespace headrace {

// Each part works only on the region that the next one reads.
struct FusedPlan {
  std::optional<codecs::DecodeParams> decode;
  std::optional<codecs::video::Clip> clip;  // in place of `decode`; it is decoded whole
  View source;  // the chain's input or, still without memory, the decoded window
  std::optional<kernels::ResampleParams> resample;
  kernels::CopyParams copy;

  // Whether decoding straight into `out` is all there is to do.
  bool only_decodes(const View& out) const {
    return (decode || clip) && !resample && kernels::is_identity({source, out, copy});
  }
};

// At most one decode, then at most one resampling, then any copies that compose. It only plans;
// exec/fused_operator.h does the work.
class Chain final : public Operator {
 public:
  // Why the node cannot be the next member, in words for users; empty if it can.
  std::string_view objection(const Node& node, StepTraits traits) const;
  void append(const Node& node, std::unique_ptr<FusableOperator> op);

  const Node& first() const { return *members_.front().node; }
  const Node& last() const { return *members_.back().node; }

  bool decodes_video() const { return members_.front().op->traits().decodes_video; }

  // Declares every member's output, and leaves the sample at the last member.
  FusedPlan plan(Sample& sample) const;

 private:
  struct Member {
    const Node* node;
    std::unique_ptr<FusableOperator> op;
  };

  std::vector<Member> members_;
  StepTraits traits_;  // the last member's, but `converts` if any does
  bool resamples_ = false;
};

}  // namespace headrace
