#include "cpp_tb/trace/wires.h"

#include <algorithm>
#include <array>

#include "cpp_tb/trace/words.h"
#include "sc_models/sm_interface.h"

namespace smx::trace {
namespace {

std::string_view take_until(std::string_view& text, char end) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

template <const std::string_view& kNames>
std::string spell_named(unsigned value) {
  return words_for(kNames, value);
}
std::string spell_opcode(unsigned value) {
  return value < kOpcodes.size() ? std::string(kOpcodes[value].mnemonic) : "?";
}
std::string spell_stall(unsigned value) {
  return value < kStalls.size() ? std::string(kStalls[value].key) : "?";
}

// VCD has no enums, so those of arch/ and of the seam are known by their signals' names.
struct EnumSignal {
  std::string_view name;
  std::string (*spelling)(unsigned);
};
constexpr std::array kEnumSignals{EnumSignal{"opcode", spell_opcode},
                                  EnumSignal{"stall", spell_stall},
                                  EnumSignal{"unit", spell_named<kUnitNames>},
                                  EnumSignal{"pairing", spell_named<kPairingNames>},
                                  EnumSignal{"space", spell_named<kSpaceNames>},
                                  EnumSignal{"action", spell_named<kActionNames>},
                                  EnumSignal{"kind", spell_named<kRequestKindNames>},
                                  EnumSignal{"event", spell_named<kMemoryEventNames>},
                                  EnumSignal{"pass_event", spell_named<kMemoryEventNames>},
                                  EnumSignal{"memory_event", spell_named<kMemoryEventNames>},
                                  EnumSignal{"operation", spell_named<kContextOperationNames>},
                                  EnumSignal{"part", spell_named<kContextPartNames>}};

const EnumSignal* find_enum(std::string_view name, unsigned bits) {
  if (name.ends_with("_i") || name.ends_with("_o") || name.ends_with("_q")) name.remove_suffix(2);
  const auto* found = std::ranges::find(kEnumSignals, name, &EnumSignal::name);
  return found != kEnumSignals.end() && bits > 1 && bits <= 8 ? found : nullptr;
}

}  // namespace

Wires::Wires(std::string_view vcd, FstWriter& fst, FstWriter::Handle clock) {
  unsigned depth = 0;  // Inside the SM.
  while (!vcd.empty()) {
    std::string_view line = take_until(vcd, '\n');
    const std::string_view keyword = take_until(line, ' ');
    if (keyword == "$scope") {
      take_until(line, ' ');
      const std::string_view name = take_until(line, ' ');
      if (depth != 0 || name == "u_sm") fst.enter(depth++ == 0 ? "rtl" : name);
    } else if (keyword == "$upscope" && depth != 0) {
      fst.leave();
      --depth;
    } else if (keyword == "$var" && depth != 0) {
      declare(line, fst, clock);
    }
  }
}

// As in: wire 32 #a lanes [31:0] $end
void Wires::declare(std::string_view line, FstWriter& fst, FstWriter::Handle clock) {
  take_until(line, ' ');
  const unsigned bits = std::stoul(std::string(take_until(line, ' ')));
  const std::string code(take_until(line, ' '));
  const std::string_view name_and_range = line.substr(0, line.rfind(" $end"));
  const std::string_view name = take_until(line, ' ');
  if (name == "clk_i") return fst.declare_alias(name, clock);

  // Verilator gives equal signals one code, though one may be an enum and another not.
  const EnumSignal* named = find_enum(name, bits);
  const Spelling spelling = named != nullptr ? named->spelling : nullptr;
  const std::string_view shown = named != nullptr ? name : name_and_range;
  std::vector<Wire>& equals = wires_[code];
  const auto known = std::ranges::find(equals, spelling, &Wire::spelling);
  if (known != equals.end()) return fst.declare_alias(shown, known->handle);
  equals.push_back({fst.declare(shown, named != nullptr ? FstWriter::kText : bits), spelling});
}

// A change is "1#a" for one bit, and "b0110 #a" for several.
void Wires::copy_changes(std::string_view vcd, FstWriter& fst) const {
  while (!vcd.empty()) {
    std::string_view line = take_until(vcd, '\n');
    if (line.empty() || line[0] == '$' || line[0] == '#') continue;
    std::string_view value = line.substr(0, 1);
    line.remove_prefix(1);
    if (value == "b") value = take_until(line, ' ');
    const auto found = wires_.find(std::string(line));
    if (found == wires_.end()) continue;
    for (const Wire& wire : found->second) {
      if (wire.spelling != nullptr) {
        fst.set(wire.handle, wire.spelling(std::stoul(std::string(value), nullptr, 2)));
      } else {
        fst.set(wire.handle, value);
      }
    }
  }
}

}  // namespace smx::trace
