// A pipeline's readers, and where each of them is in its data set.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "exec/sampling/interleaving.h"
#include "exec/sampling/read_ahead.h"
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

  struct Chosen {
    std::vector<std::vector<int64_t>> records;  // by task; kNoRecord for another source's sample
    std::vector<int> sources;                   // for each sample, if there is a mixture
    Claims claims;
  };
  static constexpr int64_t kNoRecord = -1;

  // What each reader loads for a batch of `size`: the request's records or, without any, its next.
  Chosen choose(int size, const Request& request);

 private:
  struct Position {
    const Task* task;
    const Reader* reader;
    int source;
    Sampler sampler;

    // For a reader that prefers blocks. `prefetch_sampler` runs ahead of `sampler`, in stored
    // order.
    std::optional<ReadAhead> ahead;
    std::optional<Sampler> prefetch_sampler;
    int64_t to_announce = 0;  // records that it has yet to get ahead by

    void start_reading_ahead(int batch_size, int64_t position);
    int64_t next(Claims& claims);
  };

  const Graph* graph_;
  std::vector<double> weights_;  // of a mixture's sources
  std::optional<Interleaving> turns_;
  int64_t position_;
  std::vector<Position> readers_;
};

}  // namespace headrace
