// The signals that every model's waveform has, and how each follows from a snapshot.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cpp_tb/trace/code_book.h"
#include "cpp_tb/trace/tap.h"

namespace smx::trace {

// Its value is text, which is empty while it has nothing to show.
struct Signal {
  std::string name;
  std::function<std::string(const Snapshot&)> value;
};

// The signals of one unit, such as dispatch_port1 of partition0.
struct UnitSignals {
  enum class Kind : uint8_t {
    Sm,
    Scheduler,
    DispatchPort,
    Warps,
    Scoreboard,
    RegisterBank,
    ExecutionUnit,
    DataArray,
    ChipLink
  };
  Kind kind = Kind::Sm;
  std::vector<std::string> scopes;
  std::string title;  // In the view.
  std::vector<Signal> signals{};
};

// The result refers to `code`.
std::vector<UnitSignals> list_signals(const Settings& settings, const CodeBook& code);

}  // namespace smx::trace
