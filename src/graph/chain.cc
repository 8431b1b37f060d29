#include "graph/chain.h"

#include <utility>

namespace headrace {
namespace {

// Works back from the output, so that no pixel is decoded or resampled only to be cropped away.
void narrow(Recipe& recipe) {
  Box needed = kernels::source_region(recipe.copy, recipe.source.rank());
  if (needed.extent.volume() == 0) return;
  if (recipe.resample) {
    kernels::rebase(recipe.copy, kernels::narrow_output(*recipe.resample, needed));
  }
  if (!recipe.decode) return;

  if (recipe.resample) {
    needed = kernels::narrow_input(*recipe.resample, recipe.source.shape);
  } else {
    kernels::rebase(recipe.copy, {needed.start[0], needed.start[1], 0});
  }
  codecs::Window& window = recipe.decode->window;
  window.y += static_cast<int>(needed.start[0]);
  window.x += static_cast<int>(needed.start[1]);
  recipe.source.shape[0] = window.height = static_cast<int>(needed.extent[0]);
  recipe.source.shape[1] = window.width = static_cast<int>(needed.extent[1]);
}

}  // namespace

bool Chain::can_take(const Node& node, StepTraits traits) const {
  if (node.outputs.size() != 1 || last().outputs.size() != 1) return false;
  if (traits.drops_axes && resamples_) return false;  // resampling writes every axis
  switch (traits.kind) {
    case StepTraits::kDecode: return false;
    case StepTraits::kResample: return traits_.kind == StepTraits::kDecode;
    case StepTraits::kCopy: return !traits_.pads && !(traits_.converts && traits.converts);
  }
  return false;
}

void Chain::append(const Node& node, std::unique_ptr<FusableOperator> op) {
  const bool converted = traits_.converts;
  traits_ = op->traits();
  traits_.converts |= converted;
  resamples_ |= traits_.kind == StepTraits::kResample;
  members_.push_back({&node, std::move(op)});
}

Recipe Chain::plan(Sample& sample) const {
  sample.enter(first());
  Recipe recipe{.source = sample.input(0)};
  bool has_copy = false;
  for (const Member& member : members_) {
    sample.enter(*member.node);
    Step step = member.op->plan(sample);
    if (const auto* decode = std::get_if<codecs::DecodeParams>(&step)) {
      recipe.decode = *decode;
      recipe.source = sample.output(0);
    } else if (const auto* resample = std::get_if<kernels::ResampleParams>(&step)) {
      recipe.resample = *resample;
    } else {
      auto& copy = std::get<kernels::CopyParams>(step);
      recipe.copy =
          has_copy ? kernels::compose(recipe.copy, copy, sample.output(0).shape) : std::move(copy);
      has_copy = true;
    }
  }
  if (!has_copy) recipe.copy = kernels::CopyParams::identity(sample.output(0).shape);
  if (members_.size() > 1 && (recipe.decode || recipe.resample)) narrow(recipe);
  return recipe;
}

}  // namespace headrace
