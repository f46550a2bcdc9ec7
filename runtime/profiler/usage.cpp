#include "runtime/profiler/usage.h"

#include <algorithm>

namespace smx::profiler {
namespace {

double alu_lanes_of_scheduler(const Settings& settings) {
  return settings.alu_lanes + (settings.shared_alu ? kWarpSize / 2 : 0);
}

void count_operations(const Instruction& in, uint64_t lanes, Usage& usage) {
  using enum Opcode;
  const InstructionClass kind = info(in.opcode).instruction_class;
  const uint64_t operations = in.opcode == Ffma || in.opcode == Dfma ? 2 * lanes : lanes;
  if (kind == InstructionClass::Fp32) {
    usage.fp32_operations += operations;
  } else if (in.opcode == Dadd || in.opcode == Dmul || in.opcode == Dfma) {
    usage.fp64_operations += operations;
  } else if (info(kind).unit == Unit::Alu) {
    usage.integer_operations += operations;
  }
}

}  // namespace

Peaks::Peaks(const Settings& settings) {
  const double schedulers = settings.sm_count * settings.schedulers;
  integer = schedulers * alu_lanes_of_scheduler(settings);
  fp32 = 2 * integer;
  fp64 = 2 * schedulers * settings.fp64_lanes;
  l2 = std::min(settings.dram_channels * settings.channel_slices * kSectorBytes,
                settings.sm_count * settings.link_bytes);
  dram = 8.0 * settings.dram_channels * settings.dram_mts / settings.clock_mhz *
         settings.dram_efficiency / 100 * (settings.dram_ecc ? 8.0 / 9 : 1);
}

double load_store_cycles(const Instruction& in, const Counts& counts, const Settings& settings) {
  const Counters& counters = counts.counters;
  const double passes = counts.traffic.transactions;
  if (info(in.opcode).space == Space::Shared) {
    const double bytes =
        std::min(settings.shared_row_bytes, kWarpSize * std::max(4U, access_bytes(in)));
    return passes * std::max(1.0, bytes / settings.shared_cycle_bytes);
  }
  const double hits = counters.l1_hits + counters.readonly_hits + counters.local_stores;
  const double replies = counters.l1_misses + counters.readonly_misses + counters.uncached_loads;
  return passes + replies + hits * (share(kLineBytes, settings.l1_cycle_bytes) - 1);
}

Usage::Usage(const KernelProfile& profile, const Settings& settings) {
  const Counters& total = profile.counters;
  const auto add = [&](Resource resource, double used, double capacity) {
    double& sum = shares[static_cast<size_t>(resource)];
    sum = std::min(1.0, sum + share(used, capacity));
  };
  const double sm_cycles = total.active_sm_cycles;
  const double slots = sm_cycles * settings.schedulers;
  bytes_written = total.l1_write_backs * kLineBytes;
  for (size_t i = 0; i < profile.instructions.size(); ++i) {
    const InstructionProfile& counts = profile.instructions[i];
    const OpcodeInfo& row = info(profile.code(i).opcode);
    const ClassInfo& kind = info(row.instruction_class);
    const double issues = counts.counters.warp_instructions;
    const double lanes = issues * kWarpSize;
    count_operations(profile.code(i), counts.counters.thread_instructions, *this);
    add(Resource::SlowInteger, issues * kind.throttle, slots);
    if (kind.unit == Unit::Alu) add(Resource::Alu, lanes, slots * alu_lanes_of_scheduler(settings));
    if (kind.unit == Unit::Fp64) add(Resource::Fp64, lanes, slots * settings.fp64_lanes);
    if (kind.unit == Unit::Sfu) add(Resource::Sfu, lanes, slots * settings.sfu_lanes);
    if (kind.unit != Unit::Memory) continue;
    add(Resource::LoadStore,
        load_store_cycles(profile.code(i), counts, settings) + counts.empty_accesses(), sm_cycles);
    (row.action == Action::Load ? bytes_read : bytes_written) +=
        counts.traffic.sectors * kSectorBytes;
  }
  l2_bytes = kSectorBytes * (total.l2_read_hits + total.l2_read_misses + total.l2_write_hits +
                             total.l2_write_misses);
  dram_bytes = kSectorBytes * (total.dram_reads + total.dram_writes);
  const double cycles = total.cycles;
  add(Resource::Issue, static_cast<double>(total.issued_slots) * settings.issue_interval, slots);
  add(Resource::Crossbar, std::max(bytes_read, bytes_written), sm_cycles * settings.link_bytes);
  add(Resource::L2, l2_bytes,
      cycles * settings.dram_channels * settings.channel_slices * kSectorBytes);
  add(Resource::Dram, dram_bytes, cycles * Peaks(settings).dram);
}

}  // namespace smx::profiler
