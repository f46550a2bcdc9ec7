// The waveform of one SM. Cycle N starts at N nanoseconds.
//
// The scope `sm` has the signals of signals.h, from whichever model ran. In lock-step those are the
// RTL's, and `systemc` has the same from its twin. `rtl` has the RTL's own, if it was traced.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cpp_tb/trace/fst_writer.h"
#include "cpp_tb/trace/signals.h"
#include "cpp_tb/trace/wires.h"

namespace smx::trace {

struct WaveFiles {
  std::string fst;
  std::string view;
  uint64_t first_cycle = 0;
  uint64_t last_cycle = 0;
};

class Waveform {
 public:
  Waveform(const Settings& settings, const CodeBook& code, size_t most_bytes, uint64_t most_cycles);

  // Every cycle has a twin, or none has; and likewise with the RTL's VCD text.
  void add(const Snapshot& now, const Snapshot* twin, std::string_view vcd = {});
  bool empty() const { return cycles_ == 0; }
  bool full() const { return cycles_ >= most_cycles_ || fst_.size() >= most_bytes_; }

  // The view opens at the mark, or else at the first issue. It begins with the signals in which the
  // twins have differed by then.
  WaveFiles finish(std::optional<uint64_t> mark);

 private:
  void declare(bool has_twin, std::string_view vcd);
  void declare_units();
  void rest();

  std::vector<UnitSignals> units_;
  size_t most_bytes_;
  uint64_t most_cycles_;
  FstWriter fst_;
  FstWriter::Handle clock_ = 0;
  FstWriter::Handle cycle_ = 0;  // The model's signals follow it, and then its twin's.
  std::optional<Wires> wires_;

  uint64_t cycles_ = 0;
  uint64_t first_cycle_ = 0;
  uint64_t last_cycle_ = 0;
  std::optional<uint64_t> first_issue_;
  std::vector<std::optional<uint64_t>> first_differences_;  // One for each signal.
};

}  // namespace smx::trace
