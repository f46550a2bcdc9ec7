#include "cpp_tb/trace/fst_writer.h"

#include "arch/host/files.h"
#include "tests/cli/command_test.h"
#include "tests/cpp_tb/dump.h"
#include "tests/soak/dice.h"

namespace smx::test {
namespace {

using trace::FstWriter;
using FstFile = CommandTest;

std::string random_value(soak::Dice& dice, unsigned bits) {
  if (bits == FstWriter::kText) return std::string(dice.below(3) * 70, 'a' + dice.below(3));
  if (dice.one_in(5)) return std::string(bits, 'z');
  std::string value;
  while (value.size() < bits) value += dice.one_in(2) ? '1' : '0';
  return value;
}

TEST_F(FstFile, GtkwaveReadsBackRandomChangesAcrossBlocks) {
  for (uint32_t seed = 1; seed <= 20; ++seed) {
    soak::Dice dice(seed);
    FstWriter fst(dice.any_of({1, 300, 5000, 1 << 20}));
    const std::vector<unsigned> widths{1, FstWriter::kText, 2, 8, 9, 64, FstWriter::kText, 1, 1024};
    fst.enter("top");
    for (size_t i = 0; i < widths.size(); ++i) fst.declare(fmt::format("s{}", i), widths[i]);
    fst.enter("inner");
    fst.declare_alias("same", 3);
    fst.leave();
    fst.leave();

    std::vector<Dump::Changes> expected(widths.size());
    std::vector<unsigned> odds(widths.size());
    for (unsigned& of_change : odds) of_change = dice.any_of({1, 3, 20, 200});
    uint64_t time = uint64_t{dice.word()} << dice.below(12);
    for (unsigned step = 0; step < 200; ++step, time += dice.any_of({1, 5, 100'000})) {
      fst.set_time(time);
      for (size_t i = 0; i < widths.size(); ++i) {
        if (step != 0 && !dice.one_in(odds[i])) continue;
        const std::string value = random_value(dice, widths[i]);
        fst.set(i, value);
        if (step == 0 || value != expected[i].rbegin()->second) expected[i][time] = value;
      }
    }
    write_file("random.fst", fst.finish());
    const Dump dump("random.fst");
    for (size_t i = 0; i < widths.size(); ++i)
      EXPECT_EQ(dump.changes(fmt::format("top.s{}", i)), expected[i]) << "seed " << seed;
    EXPECT_EQ(dump.changes("top.inner.same"), expected[3]);
  }
}

}  // namespace
}  // namespace smx::test
