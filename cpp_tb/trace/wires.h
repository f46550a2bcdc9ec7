// Copies the RTL's own signals into a waveform, from the VCD text that Verilator makes of them.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cpp_tb/trace/fst_writer.h"

namespace smx::trace {

class Wires {
 public:
  // Declares the signals of the module `sm` in the scope `rtl`, with their clocks as `clock`.
  Wires(std::string_view vcd, FstWriter& fst, FstWriter::Handle clock);

  // Sets those that changed. Declarations are skipped.
  void copy_changes(std::string_view vcd, FstWriter& fst) const;

 private:
  using Spelling = std::string (*)(unsigned value);
  struct Wire {
    FstWriter::Handle handle = 0;
    Spelling spelling = nullptr;  // Of an enum.
  };

  void declare(std::string_view line, FstWriter& fst, FstWriter::Handle clock);

  std::unordered_map<std::string, std::vector<Wire>> wires_;  // By VCD's code.
};

}  // namespace smx::trace
