// The register file, against a flat array of registers and a table of predicates.
#include "cpp_tb/units/harness/types.h"

namespace smx::tb::register_file {

constexpr unsigned kRegisters = 512, kWritePorts = 7;
using Predicates = std::array<LaneMask, kPredicates>;

SMX_CASE(predicates_move_between_warps_and_a_launch_clears_them) {
  Lanes word{{1, 2, 3, 4, 5, 6, 7, 8, 9}};
  restore(dut, Part::Predicates, 5, 0, word);
  restore(dut, Part::Predicates, 6, 0, save(dut, Part::Predicates, 5));
  dut["picked_i"] = 6;
  dut["predicates_o"].expect(Predicates{1, 2, 3, 4, 5, 6, 7, 8, 9});
  dut["launch_i"] = true;
  dut["launch_warp_i"] = 6;
  dut.tick();
  dut["predicates_o"].expect(Predicates{});
}

SMX_CASE(random_reads_and_writes) {
  std::vector<Lanes> registers(kRegisters);
  std::array<Predicates, kWarps> predicates{};
  for (unsigned index = 0; index < kRegisters; ++index) {
    restore(dut, Part::Register, 0, index, registers[index] = any_lanes());
  }
  dut["launch_i"] = true;
  for (unsigned warp = 0; warp < kWarps; ++warp, dut.tick()) dut["launch_warp_i"] = warp;
  dut["launch_i"] = false;

  for (; dut.cycle() < 1500; dut.tick()) {
    const unsigned base = 8 * below(33), picked = below(kWarps), saved = below(kRegisters);
    std::array<uint8_t, kRegisterBanks> read{};
    for (unsigned bank = 0; bank < kRegisterBanks; ++bank) {
      do read[bank] = below(255);
      while (register_bank(read[bank]) != bank);
    }
    dut["read_base_i"] = base;
    dut["read_register_i"] = read;
    dut["picked_i"] = picked;
    dut["command_i"] = Command(Context::Read, Part::Register, 0, saved);
    for (unsigned bank = 0; bank < kRegisterBanks; ++bank) {
      dut["read_data_o"][bank].expect(registers[base + read[bank]]);
    }
    dut["predicates_o"].expect(predicates[picked]);
    dut["saved_o"].expect(registers[saved]);

    // Only a warp's two paths may write one register at once. So each port has a warp of its own,
    // but for one pair of rivals. The two memory ports always serve one path.
    std::array<Pair, kWritePorts> values{};
    const unsigned first_warp = below(kWarps), first_region = below(8);
    const unsigned earlier = below(kWritePorts - 2),
                   later = earlier + 1 + below(kWritePorts - 1 - earlier);
    Result rival;
    for (unsigned port = 0; port < kWritePorts; ++port) {
      auto result = any<Result>();
      Destination& d = result.tag.destination;
      result.tag.warp = (first_warp + port) % kWarps;
      result.tag.register_base = (first_region + port) % 8 * 64 + 8 * below(4);
      result.lanes = any_mask();
      d.width = below(3);
      d.number = below(40) & (d.width == 2 ? ~1U : ~0U);
      d.predicate = below(kPredicates);
      if (port == earlier) rival = result;
      if (port == later) {
        result.tag.warp = rival.tag.warp;
        result.tag.path = !rival.tag.path;
        result.tag.register_base = rival.tag.register_base;
        result.lanes = result.lanes & ~rival.lanes;
        d.number = (rival.tag.destination.number ^ below(2)) & (d.width == 2 ? ~1U : ~0U);
        if (one_in(2)) d.predicate = rival.tag.destination.predicate;
      }
      dut["result_i"][port] = result;
      if (!result.valid) continue;

      values[port] = {any_lanes(), any_lanes()};
      for (const unsigned lane : SetBits(result.lanes)) {
        for (unsigned word = 0; word < d.width; ++word) {
          registers[result.tag.register_base + d.number + word][lane] = values[port][word][lane];
        }
        if (d.predicate == kTruePredicate) continue;
        LaneMask& predicate = predicates[result.tag.warp][d.predicate];
        predicate = (predicate & ~bit(lane)) | (result.predicate & bit(lane));
      }
    }
    dut["values_i"] = values;
  }
}

}  // namespace smx::tb::register_file
