// The operand collectors. The bench plays the register file. Each instruction must come out five
// cycles after it issued, with the values that its sources had, and cost only its bank conflicts.
#include "cpp_tb/units/harness/instructions.h"

namespace smx::tb::operand_collector {

using enum Opcode;
using Issue = std::vector<Decoded>;  // One instruction or two.

class Bench {
 public:
  explicit Bench(Dut& dut) : dut_(dut) {
    for (Lanes& value : registers_) value = any_lanes();
    dut["launch_i"] = true;
    for (unsigned warp = 0; warp < kWarps; ++warp, dut.tick()) {
      dut["launch_warp_i"] = warp;
      dut["launch_thread_ids_i"] = thread_ids_[warp] = any_lanes();
    }
    dut["launch_i"] = false;
  }

  // Returns the cycles until the scheduler may issue again.
  unsigned issue(unsigned warp, const Issue& issue, unsigned path = 0) {
    while (waits(warp, issue)) step();
    InFlight& entry = in_flight_.emplace_back(InFlight{dut_.cycle() + kDispatchDelay, warp, issue});
    for (unsigned port = 0; port < issue.size(); ++port) {
      Operation& operation = entry.operations[port] = any<Operation>();
      operation.tag.warp = warp;
      operation.tag.path = path;
      operation.tag.register_base = base_of(warp);
      const uint64_t scalar = any_bits();
      entry.operands[port] = operands_of(warp, issue[port], scalar);
      dut_["instruction_i"][port] = issue[port];
      dut_["operation_i"][port] = operation;
      dut_["scalar_i"][port] = scalar;
    }
    dut_["issue_i"] = issue.size() == 2 ? 3 : 1;
    step();
    dut_["issue_i"] = 0;
    unsigned cycles = 1;
    for (; dut_["busy_o"].value() != 0; ++cycles) {
      check(cycles < kDispatchDelay, "gathering ends before dispatch");
      step();
    }
    return cycles;
  }

  void step() {
    const auto read = dut_["read_register_o"].as<std::array<uint8_t, kRegisterBanks>>();
    for (unsigned bank = 0; bank < kRegisterBanks; ++bank) {
      const unsigned index = (dut_["read_base_o"].value() + read[bank]) % registers_.size();
      dut_["read_data_i"][bank] = register_bank(index) == bank ? registers_[index] : Lanes{};
    }
    if (!in_flight_.empty() && in_flight_.front().due == dut_.cycle()) {
      expect_dispatch(in_flight_.front());
      in_flight_.pop_front();
    } else {
      dut_["dispatch_o"].expect(0);
    }
    dut_.tick();
  }

  void drain() {
    while (!in_flight_.empty()) step();
  }

 private:
  struct InFlight {
    uint64_t due;
    unsigned warp;
    Issue issue;
    std::array<Operation, 2> operations{};
    std::array<Operands, 2> operands{};
  };

  static unsigned base_of(unsigned warp) { return 256 * (warp % 4); }

  // As the scoreboard would have it.
  bool waits(unsigned warp, const Issue& issue) const {
    for (const InFlight& entry : in_flight_) {
      for (const Decoded& earlier : entry.issue) {
        for (const Decoded& later : issue) {
          if (entry.warp == warp && depends_on(later.usage, earlier.usage.destination)) return true;
        }
      }
    }
    return false;
  }

  Operands operands_of(unsigned warp, const Decoded& instruction, uint64_t scalar) const {
    Operands operands{};
    for (const unsigned slot : SetBits(instruction.slots_used)) {
      const unsigned source = instruction.usage.sources[slot];
      if (source != kZeroRegister) operands[slot] = registers_[base_of(warp) + source];
      if (has_bit(instruction.slots_scalar, slot)) operands[slot].fill(scalar >> slot % 2 * 32);
    }
    if (instruction.opcode.is(S2r)) {
      operands[kSlotA] = thread_ids_[warp];
      operands[kSlotC].fill(instruction.immediate);
    }
    return operands;
  }

  void expect_dispatch(const InFlight& entry) {
    dut_["dispatch_o"].expect(entry.issue.size() == 2 ? 3 : 1);
    for (unsigned port = 0; port < entry.issue.size(); ++port) {
      const Decoded& instruction = entry.issue[port];
      dut_["operation_o"][port].expect(entry.operations[port]);
      const Port operands = dut_[port == 0 ? "first_operands_o" : "second_operands_o"];
      const unsigned special = instruction.opcode.is(S2r) ? bit(kSlotA) | bit(kSlotC) : 0;
      auto wanted = operands.as<Operands>();
      for (const unsigned slot : SetBits(instruction.slots_used | special)) {
        wanted[slot] = entry.operands[port][slot];
      }
      operands.expect(wanted);

      const Destination& d = instruction.usage.destination;
      for (unsigned word = 0; word < d.width; ++word) {
        registers_[base_of(entry.warp) + d.number + word] = any_lanes();
      }
    }
  }

  Dut& dut_;
  std::vector<Lanes> registers_{1024};
  std::array<Lanes, kWarps> thread_ids_{};
  std::deque<InFlight> in_flight_;
};

SMX_CASE(reuse_hides_a_conflict_for_a_run_of_seven) {
  Bench bench(dut);
  const Decoded conflicting = decoded(Ffma, kZeroRegister, 0, 2, 8);
  for (const unsigned cycles : {3, 1, 1, 1, 1, 1, 1, 3, 1}) {
    check_equal(bench.issue(0, {conflicting}), cycles, "the cycles of three sources in one bank");
  }
  dut["end_run_i"] = true;
  bench.step();
  dut["end_run_i"] = false;
  check_equal(bench.issue(0, {conflicting}), 3, "the cycles after a run was ended");
  check_equal(bench.issue(0, {conflicting}, 1), 3, "the cycles on the warp's other path");
  check_equal(bench.issue(0, {conflicting}, 1), 1, "the cycles as that path goes on");
  bench.drain();
}

SMX_CASE(random_instructions) {
  Bench bench(dut);
  Usage previous;
  unsigned warp = 0, run = 0;  // Instructions that may reuse their forerunner's sources.
  while (dut.cycle() < 4000) {
    if (one_in(10)) {
      warp = warp % 4 == 3 ? 4 * below(4) : warp + 1;
      run = 0;
    }
    const unsigned registers = one_of({4, 4, 16});
    Issue issue{decoded(any_instruction(any_opcode(), registers))};
    const Decoded second = decoded(any_instruction(any_opcode(), registers));
    const Usage first = issue[0].usage;
    if (one_in(2) && !first.unit.is(Unit::Control) &&
        !depends_on(second.usage, first.destination) && fullest_bank(first, second.usage) <= 4) {
      issue.push_back(second);
    }

    std::array<std::set<unsigned>, kRegisterBanks> reads;
    size_t cycles = 1;
    for (const Decoded& instruction : issue) {
      for (unsigned slot = 0; slot < kSlots; ++slot) {
        const unsigned source = instruction.usage.sources[slot];
        const bool overwritten = source - previous.destination.number < previous.destination.width;
        const bool reused = run != 0 && source == previous.sources[slot] && !overwritten;
        if (source != kZeroRegister && !reused) reads[register_bank(source)].insert(source);
        cycles = std::max(cycles, reads[register_bank(source)].size());
      }
    }
    check_equal(bench.issue(warp, issue), cycles, "the cycles that gathering takes");
    previous = issue.back().usage;
    run += issue.size();
    if (run >= 7 || previous.unit.is(Unit::Control)) run = 0;
  }
  bench.drain();
}

}  // namespace smx::tb::operand_collector
