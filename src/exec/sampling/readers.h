// A pipeline's readers, and where each of them is in its data set.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "exec/sampling/request.h"
#include "exec/sampling/sampler.h"
#include "graph/graph.h"
#include "op/reader.h"

namespace headrace {

// Its owner serialises calls.
class Readers {
 public:
  // As they are after `position` samples.
  explicit Readers(const Graph& graph, int64_t position = 0);

  std::map<std::string, ReaderMeta> describe() const;
  std::map<std::string, ReaderMeta> describe_with_plugins() const;

  // Throws unless the readers can serve requests together.
  DataSet data_set() const;

  // For each record, from the first reader that has labels; empty if none has.
  std::vector<int32_t> labels() const;

  // Throws unless every reader has these records.
  void check(const Request& request) const;

  // By task, what each reader loads for a batch of `size`: `chosen` or, if that is empty, its next.
  std::vector<std::vector<int64_t>> next_records(int size, const std::vector<int64_t>& chosen);

 private:
  struct Position {
    const Task* task;
    const Reader* reader;
    Sampler sampler;
  };

  const Graph* graph_;
  std::vector<Position> readers_;
};

}  // namespace headrace
