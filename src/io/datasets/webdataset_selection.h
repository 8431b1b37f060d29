// Which samples of a tar archive a reader takes, and which of their components.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "io/datasets/shard_listing.h"
#include "io/datasets/webdataset.h"
#include "io/formats/filter.h"

namespace headrace::io::webdataset {

// A filter whose names are an extension, a dot, and a field of that component's JSON.
class SampleFilter {
 public:
  SampleFilter(const Filter& filter, const ByteSource& archive)
      : filter_(filter), window_(archive) {}

  bool accepts(std::span<const Component> sample);

 private:
  Scalar value_of(std::string_view name, std::span<const Component> sample);

  const Filter& filter_;
  ReadWindow window_;
};

// What one output gets of a sample.
struct Part {
  Extent data;
  std::string_view name, extension;

  bool is_missing() const { return data.offset == 0; }
};

class Selection {
 public:
  // The arguments of readers.webdataset, which it checks.
  Selection(std::vector<std::string> ext, bool is_case_sensitive, std::string_view if_missing,
            std::string_view filter);

  // `indexes` has one for each shard, or is empty.
  ShardFormat format(std::vector<std::string> indexes) const;

  // From a listing that has details.
  Part part(const ShardListing& listing, int64_t record, size_t output) const;

  // From a sample's components.
  Part part(std::span<const Component> sample, size_t output) const;

 private:
  class Lister;

  const Component* choose(size_t output, std::span<const Component> sample,
                          ParseWarning& warning) const;
  bool takes(std::string_view kind) const;

  std::vector<std::string> ext_;
  std::vector<std::vector<std::string>> extensions_;  // for each output
  bool is_case_sensitive_;
  std::string if_missing_, variant_;
  Filter filter_;
};

}  // namespace headrace::io::webdataset
