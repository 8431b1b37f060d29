#include "graph/chain.h"

#include <utility>

namespace headrace {
namespace {

// Works back from the output, so that no pixel is decoded or resampled only to be cropped away.
void narrow(FusedPlan& fused) {
  Box needed = kernels::source_region(fused.copy, fused.source.rank());
  if (needed.extent.volume() == 0) return;
  if (fused.resample) {
    kernels::rebase(fused.copy, kernels::narrow_output(*fused.resample, needed));
  }
  if (!fused.decode) return;

  if (fused.resample) {
    needed = kernels::narrow_input(*fused.resample, fused.source.shape);
    fused.resample->axes[2].first_input = 0;  // a decoder gives all channels
  } else {
    kernels::rebase(fused.copy, {needed.start[0], needed.start[1], 0});
  }
  codecs::Window& window = fused.decode->window;
  window.y += static_cast<int>(needed.start[0]);
  window.x += static_cast<int>(needed.start[1]);
  fused.source.shape[0] = window.height = static_cast<int>(needed.extent[0]);
  fused.source.shape[1] = window.width = static_cast<int>(needed.extent[1]);
}

}  // namespace

std::string_view Chain::objection(const Node& node, StepTraits traits) const {
  if (node.outputs.size() != 1 || last().outputs.size() != 1) {
    return "one of the two has several outputs";
  }
  if (traits.drops_axes && resamples_) return "it drops an axis, and a resize writes them all";
  switch (traits.kind) {
    case StepTraits::kDecode: return "a decoder can only start a pass";
    case StepTraits::kResample:
      if (traits_.kind == StepTraits::kDecode) return {};
      return resamples_ ? "one pass resizes only once"
                        : "a resize fuses only with a decoder right before it";
    case StepTraits::kCopy: break;
  }
  if (traits_.pads) return "nothing fuses after an operator that may pad";
  if (traits_.converts && traits.converts) return "one pass converts values only once";
  return {};
}

void Chain::append(const Node& node, std::unique_ptr<FusableOperator> op) {
  const bool converted = traits_.converts;
  traits_ = op->traits();
  traits_.converts |= converted;
  resamples_ |= traits_.kind == StepTraits::kResample;
  members_.push_back({&node, std::move(op)});
}

FusedPlan Chain::plan(Sample& sample) const {
  sample.enter(first());
  FusedPlan fused{.source = sample.input(0)};
  bool has_copy = false;
  for (const Member& member : members_) {
    sample.enter(*member.node);
    Step step = member.op->plan(sample);
    if (const auto* decode = std::get_if<codecs::DecodeParams>(&step)) {
      fused.decode = *decode;
      fused.source = sample.output(0);
    } else if (const auto* clip = std::get_if<codecs::video::Clip>(&step)) {
      fused.clip = *clip;
      fused.source = sample.output(0);
    } else if (const auto* resample = std::get_if<kernels::ResampleParams>(&step)) {
      fused.resample = *resample;
    } else {
      auto& copy = std::get<kernels::CopyParams>(step);
      fused.copy =
          has_copy ? kernels::compose(fused.copy, copy, sample.output(0).shape) : std::move(copy);
      has_copy = true;
    }
  }
  if (!has_copy) fused.copy = kernels::CopyParams::identity(sample.output(0).shape);
  if (members_.size() > 1 && (fused.decode || fused.resample)) narrow(fused);
  return fused;
}

}  // namespace headrace
