#include "graph/serialization/serialization.h"

#include <gtest/gtest.h>

#include "pipeline_builder.h"

namespace headrace {
namespace {

using namespace std::string_literals;

// A length-delimited field, written from protobuf's specification.
std::string field(int number, const std::string& content) {
  std::string bytes(1, static_cast<char>(number << 3 | 2));
  size_t length = content.size();
  for (; length > 127; length >>= 7) bytes += static_cast<char>(length | 128);
  return bytes + static_cast<char>(length) + content;
}

std::string edge(const std::string& name) { return field(1, name) + field(2, "cpu") + "\x18\0"s; }

// An old-style input "x", flattened by a Reshape that has `argument`.
std::string with_argument(const std::string& argument) {
  const std::string op = field(1, "Reshape") + field(2, edge("x")) + field(3, edge("y"));
  return "\x10\x04" + field(5, op + field(4, argument)) + field(6, "x") + field(7, edge("y"));
}

PipelineDef example() {
  PipelineBuilder b(7, 3, 5);
  const EdgeRef in = b.add("ExternalSource", "in", {}, {{"layout", "HWC"s}, {"no_copy", true}});
  b.add("random__Uniform", "unused");
  const EdgeRef coin = b.add("random__CoinFlip", "coin", {}, {{"seed", -1}});
  const EdgeRef out = b.add("CropMirrorNormalize", "cmn", {{in.name, Device::kGpu}},
                            {{"mean", std::vector<float>{0.5, -2}}}, Backend::kGpu);
  OpSpec& spec = b.def.ops.back();
  spec.argument_inputs["mirror"] = coin;
  spec.display_name = "fn.crop_mirror_normalize";
  spec.origin = {{"train.py", 3, "graph", "cmn(x)"}};
  PipelineDef def = b.with_outputs({out});
  def.outputs[0].rank = 3;
  return def;
}

TEST(WireFormat, KeepsTheNamesOfOutputs) {
  PipelineDef def = example();
  def.outputs.push_back(def.outputs[0]);
  def.outputs[0].name = "image";
  EXPECT_TRUE(fails_with("all outputs have names", [&] { serialize_pipeline(def); }));
  def.outputs[1].name = "image";
  EXPECT_TRUE(fails_with("two outputs are named", [&] { serialize_pipeline(def); }));
  def.outputs[1].name = "twin";
  const PipelineDef loaded = parse_pipeline(serialize_pipeline(def));
  EXPECT_EQ(loaded.outputs.at(0).name, "image");
  EXPECT_EQ(loaded.outputs.at(1).name, "twin");
}

TEST(WireFormat, KeepsAllThatTheOutputsNeed) {
  const PipelineDef def = parse_pipeline(serialize_pipeline(example()));
  EXPECT_EQ(def.params.max_batch_size, 7);
  EXPECT_EQ(def.params.num_threads, 3);
  EXPECT_EQ(def.params.prefetch_depth, 5);
  EXPECT_EQ(def.params.seed, 1);
  EXPECT_EQ(def.params.device_id, std::nullopt);
  ASSERT_EQ(def.ops.size(), 3u);
  EXPECT_EQ(def.ops[0].arguments, example().ops[0].arguments);
  EXPECT_EQ(def.ops[1].arguments, example().ops[2].arguments);

  const OpSpec& spec = def.ops[2];
  EXPECT_EQ(spec.arguments, example().ops[3].arguments);
  EXPECT_EQ(spec.backend, Backend::kGpu);
  EXPECT_EQ(spec.inputs.at(0).device, Device::kGpu);
  EXPECT_EQ(spec.argument_inputs.at("mirror").name, "coin");
  EXPECT_EQ(spec.display_name, "fn.crop_mirror_normalize");
  EXPECT_EQ(spec.origin.at(0).code, "cmn(x)");
  EXPECT_EQ(def.outputs.at(0).rank, 3);
  EXPECT_EQ(def.outputs.at(0).dtype, std::nullopt);
}

TEST(WireFormat, RefusesAFileCutAnywhere) {
  const std::string bytes = serialize_pipeline(example());
  for (size_t size = 1; size < bytes.size(); size++) {
    ASSERT_TRUE(fails_with("cut short", [&] { parse_pipeline(bytes.substr(0, size)); })) << size;
  }
}

TEST(WireFormat, TakesPackedListsOldInputsAndUnknownFields) {
  const std::string packed = field(1, "shape") + field(2, "int64") + field(4, "\2\3") + "\x40\1";
  const PipelineDef def = parse_pipeline(with_argument(packed + field(15, "new")) + "\x18\1");
  EXPECT_EQ(def.ops.at(0).schema, "ExternalSource");
  EXPECT_EQ(def.ops.at(1).arguments.at("shape"),
            convert_argument(std::vector<int64_t>{2, 3},
                             registry::get("Reshape").find_argument("shape")->type));
  EXPECT_EQ(def.params.num_threads, 4);
}

TEST(WireFormat, RefusesWhatItCannotTrust) {
  std::string nested = field(1, "shape") + "\x40\1";
  for (int i = 0; i < 1000; i++) nested = field(1, "shape") + field(7, nested) + "\x40\1";
  const auto refuses = [](std::string_view text, const std::string& bytes) {
    return fails_with(text, [&] { parse_pipeline(bytes); });
  };
  EXPECT_TRUE(refuses("nested too deep", with_argument(nested)));
  EXPECT_TRUE(refuses("is missing", with_argument(field(1, "shape"))));
  EXPECT_TRUE(refuses("wrong type", field(2, "4")));
  EXPECT_TRUE(refuses("unknown operator lab__Op", field(5, field(1, "lab__Op"))));
  EXPECT_TRUE(refuses("newer Headrace", "\xC0\x3E\4"));
  EXPECT_TRUE(refuses("empty", ""));
}

}  // namespace
}  // namespace headrace
