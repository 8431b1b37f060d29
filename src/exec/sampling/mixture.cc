#include "exec/sampling/mixture.h"

#include <algorithm>
#include <ranges>

#include "op/blame.h"
#include "op/mixture.h"
#include "op/reader.h"

namespace headrace {
namespace {

// The readers that those edges depend on, other than through `skipped`, by their tasks' numbers.
std::vector<size_t> readers_behind(const Graph& graph, std::span<const int> edges,
                                   const Task* skipped = nullptr) {
  std::vector<bool> is_needed(graph.edges.size());
  for (const int edge : edges) is_needed[edge] = true;
  std::vector<size_t> readers;
  for (size_t i = graph.tasks.size(); i-- > 0;) {
    const Task& task = graph.tasks[i];
    if (&task == skipped ||
        std::ranges::none_of(task.writes, [&](int edge) { return is_needed[edge]; })) {
      continue;
    }
    for (const int edge : task.reads) is_needed[edge] = true;
    if (task.as<Reader>() != nullptr) readers.push_back(i);
  }
  return readers;
}

void assign_readers(const Graph& graph, const Task& mixture, MixtureSources& sources) {
  const auto name_of = [&](size_t task) { return graph.tasks[task].node->spec.display_name; };
  const size_t each = mixture.writes.size();
  for (int source = 0; source < std::ssize(sources.weights); source++) {
    const auto readers =
        readers_behind(graph, std::span(mixture.node->inputs).subspan(source * each, each));
    require(!readers.empty(), "source {} comes from no reader of this pipeline", source);
    for (const size_t reader : readers) {
      require(sources.by_task[reader] < 0, "sources {} and {} come from the same {}",
              sources.by_task[reader], source, name_of(reader));
      sources.by_task[reader] = source;
    }
  }

  std::vector<int> outputs;
  outputs.reserve(graph.outputs.size());
  for (const GraphOutput& output : graph.outputs) outputs.push_back(output.edge);
  for (const size_t reader : readers_behind(graph, outputs, &mixture)) {
    fail("an output comes from {} without passing through the mixture", name_of(reader));
  }
}

}  // namespace

MixtureSources find_sources(const Graph& graph) {
  MixtureSources sources{{}, std::vector(graph.tasks.size(), 0)};
  const auto is_mixture = [](const Task& task) { return task.as<MixtureOperator>() != nullptr; };
  const auto mixture = std::ranges::find_if(graph.tasks, is_mixture);
  if (mixture == graph.tasks.end()) return sources;

  const std::vector<float>& weights = mixture->as<MixtureOperator>()->weights();
  sources = {{weights.begin(), weights.end()}, std::vector(graph.tasks.size(), -1)};
  try {
    require(std::ranges::count_if(graph.tasks, is_mixture) == 1,
            "a pipeline can have only one mixture; give all sources to that one");
    assign_readers(graph, *mixture, sources);
    for (size_t i = 0; i < graph.tasks.size(); i++) {
      require(graph.tasks[i].as<Reader>() == nullptr || sources.by_task[i] >= 0,
              "{} belongs to none of its sources", graph.tasks[i].node->spec.display_name);
    }
  } catch (const Error& error) {
    throw blame(mixture->node->spec, error);
  }
  return sources;
}

}  // namespace headrace
