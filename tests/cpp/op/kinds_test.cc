// All of this is checked by compiling it.
#include "op/op.h"

namespace headrace::kinds_test {

template <class Op>
concept Registers = requires {
  register_op<Op>("");
};

struct Copies {
  kernels::CopyParams plan(Sample&) const;
  CopyTraits traits() const;
};
static_assert(Registers<Copies>);

struct MisspellsTraits {
  kernels::CopyParams plan(Sample&) const;
  CopyTraits trait() const;
};
static_assert(!Registers<MisspellsTraits>);

struct OfTwoKinds : Copies {
  void run(Sample&) const;
};
static_assert(!Registers<OfTwoKinds>);

struct CannotRestore {
  void run(Batch&);
  std::string save_state();
};
static_assert(!Registers<CannotRestore>);

struct Stateful : CannotRestore {
  void restore_state(std::string_view);
};
static_assert(Registers<Stateful>);

}  // namespace headrace::kinds_test
