// Random trials of every arithmetic row of the instruction table, against the RTL and the formulas.
#include <gtest/gtest.h>

#include "tests/arithmetic/random_trial.h"
#include "tests/arithmetic/reference.h"
#include "tests/arithmetic/rtl_lane.h"

namespace smx::test {
namespace {

const Formulas& formulas() {
  static const Formulas all = [] {
    Formulas both = integer_formulas();
    both.merge(float_formulas());
    return both;
  }();
  return all;
}

// Floats have more paths than integers, and MUFU is nine functions.
unsigned trials_for(Opcode opcode) {
  if (opcode == Opcode::Mufu) return 3000;
  return float_formulas().contains(opcode) ? 500 : 150;
}

void expect_agreement(Opcode opcode, const LaneModel& model) {
  for (unsigned left = trials_for(opcode); left > 0; --left) {
    ASSERT_EQ(disagreement(random_trial(opcode), model), "");
  }
}

using Rtl = testing::TestWithParam<Opcode>;
TEST_P(Rtl, MatchesTheExecutors) { expect_agreement(GetParam(), rtl_lane); }

using Formula = testing::TestWithParam<Opcode>;
TEST_P(Formula, MatchesTheExecutors) { expect_agreement(GetParam(), formulas().at(GetParam())); }

auto rows(Unit unit, bool need_formula) {
  std::vector<Opcode> found;
  for (unsigned number = 0; number < kOpcodes.size(); ++number) {
    const auto opcode = static_cast<Opcode>(number);
    if (unit_of(opcode) == unit && (!need_formula || formulas().contains(opcode)))
      found.push_back(opcode);
  }
  return testing::ValuesIn(found);
}

std::string row_name(const testing::TestParamInfo<Opcode>& row) {
  return std::string(info(row.param).name);
}

#define SMX_TEST_UNIT(name)                                                     \
  INSTANTIATE_TEST_SUITE_P(name##Unit, Rtl, rows(Unit::name, false), row_name); \
  INSTANTIATE_TEST_SUITE_P(name##Unit, Formula, rows(Unit::name, true), row_name)

SMX_TEST_UNIT(Alu);
SMX_TEST_UNIT(Fp64);
SMX_TEST_UNIT(Sfu);
SMX_TEST_UNIT(Shuffle);

}  // namespace
}  // namespace smx::test
