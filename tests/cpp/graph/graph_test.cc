#include "graph/graph.h"

#include <gtest/gtest.h>

#include "graph/stages.h"
#include "pipeline_builder.h"

namespace headrace {
namespace {

using Floats = std::vector<float>;

// Decodes, resizes, flips and normalises; each step's edge has its name.
PipelineBuilder classifier() {
  PipelineBuilder b;
  EdgeRef x = b.add("decoders__Image", "decode", {b.add("ExternalSource", "in")});
  x = b.add("Resize", "resize", {x}, {{"size", Floats{8, 8}}});
  x = b.add("Flip", "flip", {x});
  b.def.ops.back().argument_inputs["horizontal"] = {"coin"};
  b.add("CropMirrorNormalize", "normalize", {x});
  b.add("random__CoinFlip", "coin");
  std::rotate(b.def.ops.begin(), b.def.ops.end() - 1, b.def.ops.end());
  return b;
}

std::vector<std::string> task_names(const Graph& graph) {
  std::vector<std::string> names;
  names.reserve(graph.tasks.size());
  for (const Task& task : graph.tasks) names.push_back(task.node->spec.name);
  return names;
}

TEST(Fusion, AClassifierBecomesOneTaskInOneStage) {
  const Pipeline pipeline(classifier().with_outputs({{"normalize"}}));
  EXPECT_EQ(task_names(pipeline.graph()), (std::vector<std::string>{"coin", "in", "decode"}));
  EXPECT_EQ(pipeline.stages().size(), 1u);
}

TEST(Fusion, StopsAtAValueThatSomethingElseReads) {
  const Graph graph = build_graph(classifier().with_outputs({{"normalize"}, {"resize"}}));
  EXPECT_EQ(task_names(graph), (std::vector<std::string>{"coin", "in", "decode", "flip"}));
}

TEST(Fusion, KeepsTwoRoundingsApart) {
  PipelineBuilder b = classifier();
  const EdgeRef cast = b.add("Cast", "cast", {{"normalize"}}, {{"dtype", 0}});
  EXPECT_EQ(task_names(build_graph(b.with_outputs({cast}))).back(), "cast");
}

TEST(Stages, ALongGraphNeedsFewColumns) {
  PipelineBuilder b;
  EdgeRef x = b.add("random__CoinFlip", "coin");
  for (int i = 0; i < 50; i++) x = b.add("reductions__Sum", std::to_string(i), {x});
  const Graph graph = build_graph(b.with_outputs({x}));
  EXPECT_EQ(plan_stages(graph).num_columns, 3);
  EXPECT_EQ(plan_stages(graph, /*keep_values=*/true).num_columns, 51);
}

TEST(Graph, DropsWhatNoOutputNeedsUnlessPreserved) {
  PipelineBuilder b = classifier();
  EXPECT_EQ(task_names(build_graph(b.with_outputs({{"coin"}}))),
            (std::vector<std::string>{"coin", "in"}));
  b.def.ops[2].preserve = true;
  EXPECT_EQ(task_names(build_graph(b.with_outputs({{"coin"}}))).back(), "decode");
}

TEST(Graph, RefusesBrokenWiring) {
  const auto refuses = [](std::string_view text, auto damage) {
    PipelineDef def = classifier().with_outputs({{"normalize"}});
    damage(def);
    return fails_with(text, [&] { build_graph(def); });
  };
  using Def = PipelineDef;
  EXPECT_TRUE(refuses("cyclic", [](Def& def) { def.ops[3].inputs[0].name = "flip"; }));
  EXPECT_TRUE(refuses("makes its input \"x\"", [](Def& def) { def.ops[3].inputs[0].name = "x"; }));
  EXPECT_TRUE(refuses("makes its output \"x\"", [](Def& def) { def.outputs[0].edge.name = "x"; }));
  EXPECT_TRUE(refuses("named \"in\" too", [](Def& def) { def.ops[2].name = "in"; }));
  EXPECT_TRUE(refuses("unknown operator Warp", [](Def& def) { def.ops[2].schema = "Warp"; }));
  EXPECT_TRUE(refuses("`batch_size` must be", [](Def& def) { def.params.max_batch_size = 0; }));
}

TEST(Graph, ChecksDeclaredOutputs) {
  PipelineBuilder b;
  PipelineDef def = b.with_outputs({b.add("random__CoinFlip", "coin")});
  def.outputs[0].dtype = DType::kFloat32;
  Pipeline pipeline(def);
  EXPECT_TRUE(
      fails_with("output 0: it is declared as float32, but is int32", [&] { run(pipeline); }));
}

}  // namespace
}  // namespace headrace
