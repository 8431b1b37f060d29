#include "graph/dali_2.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "core/dtype.h"
#include "core/image_types.h"
#include "op/registry.h"

namespace headrace::dali_2 {
namespace {

using Names = std::vector<std::string_view>;

enum class Change {
  kAdded,     // with the default that we have
  kChanged,   // added, with another default
  kImplicit,  // 2.4 has no such argument, and acts as if it had that value
};

struct NewArgument {
  Names schemas;
  std::string_view name;
  Change change = Change::kAdded;
  ArgValue value;
};

const std::vector<NewArgument>& new_arguments() {
  static const Names kDecoders = {"decoders__Image", "decoders__ImageCrop",
                                  "decoders__ImageRandomCrop", "decoders__ImageSlice"};
  static const Names kPacked = {"readers__MXNet", "readers__TFRecord", "readers__Webdataset"};
  static const std::vector<NewArgument> kArguments = {
      {kDecoders, "adjust_orientation", Change::kChanged, true},
      {kDecoders, "dtype", Change::kChanged, static_cast<int64_t>(DType::kUint8)},
      {{"PeekImageShape"}, "adjust_orientation", Change::kChanged, true},
      {{"PeekImageShape"}, "image_type", Change::kChanged, static_cast<int64_t>(ImageType::kRgb)},
      {{"FullLike", "OnesLike", "ZerosLike"}, "keep_layout", Change::kImplicit, true},
      {{"Full", "Ones", "Zeros"}, "layout"},
      {{"RandomBBoxCrop"}, "quiet"},
      {kPacked, "shuffle_after_epoch"},
      {kPacked, "shuffle_after_epoch_seed"},
      {{"readers__COCO", "readers__File", "readers__NemoAsr", "readers__Numpy",
        "experimental__readers__Fits"},
       "shuffle_after_epoch_seed"},
  };
  return kArguments;
}

// Each has an underscore before it in 2.4, which does not know it without.
constexpr std::array<std::string_view, 3> kHidden = {"ArithmeticGenericOp", "TensorSubscript",
                                                     "SubscriptDimCheck"};

constexpr std::array<std::string_view, 6> kNewNames = {
    "Clahe", "Debayer", "Equalize", "Filter", "TensorResize", "decoders__Inflate"};

bool is_among(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

template <class Visit>
void for_each_new_argument(const OpSpec& spec, Visit visit) {
  const OpSchema& schema = registry::get(spec.schema);
  for (const NewArgument& argument : new_arguments()) {
    if (is_among(argument.schemas, current_name(schema))) visit(argument, schema);
  }
}

std::string_view text_argument(const OpSpec& spec, std::string_view name) {
  const auto found = spec.arguments.find(name);
  if (found == spec.arguments.end()) return {};
  const auto* text = std::get_if<std::string>(&found->second);
  return text == nullptr ? std::string_view() : *text;
}

bool needs_dali_2(const OpSpec& spec) {
  const std::string_view name = spec.schema;
  if (is_among(kNewNames, name)) return true;
  if (name.starts_with('_') && is_among(kHidden, name.substr(1))) return true;
  if (name == "Slice" || name == "Crop" || name == "CropMirrorNormalize") {
    constexpr std::array<std::string_view, 4> kOld = {"", "error", "pad", "trim_to_shape"};
    return !is_among(kOld, text_argument(spec, "out_of_bounds_policy"));
  }
  bool is_given = false;
  for_each_new_argument(spec, [&](const NewArgument& argument, const OpSchema& /*schema*/) {
    is_given |= spec.arguments.contains(argument.name);
  });
  return is_given;
}

}  // namespace

void add_defaults(OpSpec& spec) {
  for_each_new_argument(spec, [&](const NewArgument& argument, const OpSchema& /*schema*/) {
    if (argument.change != Change::kAdded) spec.arguments.emplace(argument.name, argument.value);
  });
}

void follow_if_chosen(OpSpec& spec) {
  if (chosen_dali_version() != DaliVersion::k2_4) return;
  add_defaults(spec);
  if (is_among(kHidden, spec.schema)) spec.schema.insert(0, "_");
}

void prepare_to_save(OpSpec& spec) {
  for_each_new_argument(spec, [&](const NewArgument& argument, const OpSchema& schema) {
    if (argument.change == Change::kAdded) return;
    const auto [entry, was_absent] =
        spec.arguments.emplace(argument.name, *schema.find_argument(argument.name)->default_value);
    if (argument.change == Change::kImplicit && entry->second == argument.value) {
      spec.arguments.erase(entry);
    }
  });
  // Under the new name, `%` would have another sign. It is better that 2.4 refuses it.
  const bool is_modulo = text_argument(spec, "expression_desc").starts_with("mod(");
  if (is_among(kHidden, spec.schema) && !is_modulo) spec.schema.insert(0, "_");
}

std::optional<DaliVersion> evident_version(std::span<const OpSpec> specs) {
  if (std::ranges::any_of(specs, needs_dali_2)) return DaliVersion::k2_4;
  const auto is_old = [](const OpSpec& spec) { return is_among(kHidden, spec.schema); };
  return std::ranges::any_of(specs, is_old) ? std::optional(DaliVersion::k1_53) : std::nullopt;
}

}  // namespace headrace::dali_2
