// What every front end needs to turn calls of operators into a definition: names, devices,
// constants and seed groups. A front end only translates its own values.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/dtype.h"
#include "op/schema.h"

namespace headrace {

// Serves one graph, on one thread at a time.
class Builder {
 public:
  // `name_infix` keeps its names apart from another builder's, whose operators may meet these.
  explicit Builder(std::string name_infix = {}) : name_infix_(std::move(name_infix)) {}

  // Takes a spec with its inputs and arguments. Names it if it has no name, checks it against its
  // schema, and adds its outputs. It will draw the same random numbers as `draws_like`, if given.
  void complete(OpSpec& spec, const OpSpec* draws_like = nullptr);

  // For an operator that its user did not name.
  std::string new_name(std::string_view schema);

 private:
  std::string name_infix_;
  int64_t num_named_ = 0;
};

// Counts and names the outputs of a normalized spec.
void add_outputs(const OpSchema& schema, OpSpec& spec);

// For a call that names no backend: the GPU if any input is there.
Backend infer_backend(std::span<const Device> inputs);

// Where the operator reads its input `i`, which has been made on `made_on`.
Device device_for_input(const OpSchema& schema, int i, Backend backend, Device made_on);

// The same for a user's call, in which data may go to the GPU unasked but must not come back so.
Device place_input(const OpSchema& schema, int i, Backend backend, Device made_on);

// For a constant that is given none: 64-bit types narrow to 32 bits, unless that would change an
// integer. Its values lie between `lowest` and `highest`.
DType natural_type(DType dtype, double lowest, double highest);

// Of the operator "Constant". One value fills the shape.
OpSpec::Arguments constant_arguments(std::variant<std::vector<int64_t>, std::vector<float>> values,
                                     DType dtype, std::vector<int64_t> shape, std::string layout);

}  // namespace headrace
