// Readers. A reader only loads records by number; the executor decides which, and when.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "op/operator.h"
#include "op/sampling_options.h"

namespace headrace {

using ClassNames = std::map<int64_t, std::string>;  // by label

inline ClassNames numbered_classes(const std::vector<std::string>& names) {
  ClassNames numbered;
  for (const std::string& name : names) numbered.emplace(std::ssize(numbered), name);
  return numbered;
}

class Reader : public Operator {
 public:
  virtual const SamplingOptions& sampling() const = 0;

  // The number of records in all shards together.
  virtual int64_t size() const = 0;

  // Tells data sets apart, wherever they are stored. It must stay the same in every release.
  virtual uint64_t fingerprint() const = 0;

  // Covers what the reader holds of its records beyond the fingerprint, such as their boxes.
  virtual uint64_t annotations_hash() const { return 0; }

  // Lets the user find a record that could not be loaded.
  virtual std::string name(int64_t record) const { return fmt::format("record {}", record); }

  // For class-balanced sampling, if the class is known without loading the record.
  virtual std::optional<int32_t> label(int64_t /*record*/) const { return std::nullopt; }

  // Empty if the data set does not name its classes.
  virtual ClassNames classes() const { return {}; }

  // Fills the outputs. May block, and is called for many records at once.
  virtual void load(int64_t record, Sample& sample) const = 0;
};

}  // namespace headrace
