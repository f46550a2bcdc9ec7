#include "runtime/profiler/evidence.h"

#include <fmt/core.h>

#include <cstdlib>

#include "runtime/report.h"

namespace smx::profiler {
namespace {

using Sentences = std::vector<std::string>;

std::string per_cent(double fraction) { return fmt::format("{:.0f}%", 100 * fraction); }

std::string mean(double sum, double count) {
  std::string text = fmt::format("{:.1f}", share(sum, count));
  return text.ends_with(".0") ? text.substr(0, text.size() - 2) : text;
}

// The distance between the addresses of neighbouring lanes, if most have the same.
std::optional<int64_t> stride_of(const AccessProbe& access) {
  std::map<int64_t, unsigned> strides;
  unsigned pairs = 0;
  for (const unsigned lane : SetBits(access.lanes & access.lanes >> 1)) {
    ++strides[access.addresses[lane + 1] - access.addresses[lane]];
    ++pairs;
  }
  for (const auto& [stride, count] : strides) {
    if (4 * count >= 3 * pairs) return stride;
  }
  return std::nullopt;
}

class Witness : Facts {
 public:
  Witness(const Finding& finding, const Facts& facts)
      : Facts(facts),
        cause_(finding.cause),
        index_(finding.instruction.value_or(0)),
        line_(profile.instructions.at(index_)),
        total_(profile.counters),
        launch_(*profile.longest) {}

  Sentences testify() && {
    tell_facts();
    const double slots = account[cause_].slots;
    if (cause_ == Cause::SmallGrid || cause_ == Cause::ShortLaunch || cause_ == Cause::Tail) {
      say("This accounts for {} of all issue slots{}.",
          per_cent(share(slots, own_slots(total_, account))),
          profile.idle_beside_others != 0 ? " that were not left to other grids" : "");
    } else {
      say("This accounts for {} of the issue slots of schedulers that had warps.",
          per_cent(share(slots, busy_slots(total_))));
    }
    return std::move(sentences_);
  }

 private:
  template <typename... Values>
  void say(fmt::format_string<Values...> pattern, Values&&... values) {
    sentences_.push_back(fmt::format(pattern, std::forward<Values>(values)...));
  }

  void tell_facts() {
    using enum Cause;
    switch (cause_) {
      case BankConflicts:
        tell_passes("passes, as its lanes want different words of the same bank");
        return tell_stride();
      case ScatteredLoads:
      case ScatteredStores:
        tell_passes("transactions, as its lanes' addresses lie in different 128-byte lines");
        tell_stride();
        return tell_sectors();
      case ScatteredConstants:
        return tell_passes("passes, one for each address");
      case Chain:
      case Arithmetic:
        say("{} of the instructions need the result of one of the two before them, and that takes "
            "{} cycles or more to arrive.",
            per_cent(account.serial_share), settings.alu_latency);
        return tell_warps();
      case LocalMemory:
        return say("Each thread has {} of local memory, and {} registers.",
                   counted(launch_.local_bytes, "byte", "bytes"), launch_.registers);
      case Atomics:
      case Services:
        if (line_.traffic.accesses == 0)
          return say("Warps ran this fence {} times.", grouped(line_.counters.warp_instructions));
        return say("Warps ran this instruction {} times, in {} passes each.",
                   grouped(line_.traffic.accesses),
                   mean(line_.traffic.transactions, line_.traffic.accesses));
      case Divergence:
        return say("An instruction has {} of its 32 lanes active on average, and this one has {}.",
                   mean(total_.thread_instructions, total_.warp_instructions),
                   mean(line_.counters.thread_instructions, line_.counters.warp_instructions));
      case Registers:
      case SharedSize:
      case BlockSize:
        return tell_occupancy();
      case SmallGrid:
        return say("The launch has {} of {}. The GPU has {}, with room for {} threads.",
                   counted(launch_.grid.count(), "block", "blocks"),
                   counted(launch_.block.count(), "thread", "threads"),
                   counted(settings.sm_count, "SM", "SMs"),
                   grouped(settings.sm_count * settings.warps * kWarpSize));
      case ShortLaunch:
        return say(
            "A launch runs for {} cycles, much of them to start blocks and fill cold caches. The "
            "host takes {} cycles to launch it.",
            grouped(total_.cycles / profile.launches.size()), grouped(settings.launch_latency));
      case Tail:
        return say(
            "The GPU holds {} of the launch's {} at once. An SM has warps for {} of the kernel's "
            "time.",
            grouped(std::min<uint64_t>(launch_.grid.count(),
                                       launch_.occupancy.blocks * settings.sm_count)),
            counted(launch_.grid.count(), "block", "blocks"),
            per_cent(share(total_.active_sm_cycles, total_.cycles * settings.sm_count)));
      case Dram:
        return say("DRAM moves {:.0f} GB/s, which is {} of the {:.0f} GB/s that it sustains.",
                   gigabytes_a_second(usage.dram_bytes), per_cent(usage[Resource::Dram]),
                   Peaks(settings).dram * settings.clock_mhz / 1000);
      case L2:
        return say("L2 moves {:.0f} GB/s. Its slices are {} busy, and the SMs' links {}.",
                   gigabytes_a_second(usage.l2_bytes), per_cent(usage[Resource::L2]),
                   per_cent(usage[Resource::Crossbar]));
      case LoadStore:
        return tell_use("The load/store unit is", Resource::LoadStore);
      case MemoryLatency:
        say("Warps wait for loads, although DRAM is only {} busy and L2 {}.",
            per_cent(usage[Resource::Dram]), per_cent(usage[Resource::L2]));
        return tell_warps();
      case SharedLatency:
        say("Such a load takes {} cycles.", settings.shared_latency);
        return tell_warps();
      case Issue:
        if (account.is_chain())
          say("{} of the instructions form a dependent chain. Other warps fill its waits, but its "
              "instructions cannot pair.",
              per_cent(account.serial_share));
        return say(
            "While their SM has warps, schedulers issue in {} of the cycles in which they may, and "
            "{} of those issues are pairs.",
            per_cent(usage[Resource::Issue]),
            per_cent(share(total_.dual_issues, total_.issued_slots)));
      case Fp64:
        return tell_use("The FP64 lanes are", Resource::Fp64);
      case Sfu:
        return say(
            "A scheduler has {} lanes for each of these, so a warp holds them for {} cycles.",
            settings.sfu_lanes, kWarpSize / settings.sfu_lanes);
      case SlowInteger:
        return tell_use("The multiplier and shifter are", Resource::SlowInteger);
      case RegisterBanks:
        return say("{} of the instructions name two source registers in one bank.",
                   per_cent(share(total_.register_bank_conflicts, total_.warp_instructions)));
      case Policy:
        return say("In {} slots a warp was ready, and the policy did not pick it.",
                   grouped(total_.stalls[static_cast<size_t>(Stall::Policy)]));
      case Branches:
        say("A warp issues nothing from a branch until that is resolved and its target is "
            "fetched.");
        return tell_warps();
      case Barriers:
        return say("All the warps of a scheduler wait at a barrier. An SM holds at most {} of {}.",
                   counted(launch_.occupancy.blocks, "block", "blocks"),
                   counted(launch_.occupancy.block_warps, "warp", "warps"));
      case InstructionCache:
        return say("The kernel has {} instructions, and {} of the fetches miss.",
                   grouped(profile.instructions.size()),
                   per_cent(share(total_.instruction_misses,
                                  total_.instruction_misses + total_.instruction_hits)));
      case ConstantCache:
        return say(
            "{} of the constant lookups miss.",
            per_cent(share(total_.constant_misses, total_.constant_misses + total_.constant_hits)));
      case OtherGrids:
        return;
    }
  }

  double gigabytes_a_second(uint64_t bytes) const {
    return share(bytes, total_.cycles) * settings.clock_mhz / 1000;
  }

  void tell_use(std::string_view subject, Resource resource) {
    say("{} busy in {} of the cycles in which the SM has warps.", subject,
        per_cent(usage[resource]));
  }

  void tell_passes(std::string_view what) {
    const Traffic& traffic = line_.traffic;
    say("Each warp's access here takes {} {}. It could take {}.",
        mean(traffic.transactions, traffic.accesses), what,
        mean(traffic.needed_transactions, traffic.accesses));
  }

  void tell_stride() {
    const auto stride = line_.worst ? stride_of(line_.worst->access) : std::nullopt;
    if (!stride || *stride == 0) return;
    const unsigned bytes = line_.worst->access.bytes;
    if (std::abs(*stride) == bytes)
      return say("The lanes are in order, but do not start at an aligned address.");
    say("Neighbouring lanes are {} bytes apart, and each uses {}.", grouped(std::abs(*stride)),
        bytes);
  }

  void tell_sectors() {
    const double used = share(line_.traffic.lane_bytes, line_.traffic.sectors * kSectorBytes);
    if (used > 0 && used < 1) say("Only {} of the bytes that it moves are used.", per_cent(used));
  }

  void tell_warps() {
    say("To fill such waits, a scheduler has {} of a possible {} warps on average.",
        mean(total_.resident_warp_cycles, std::max(busy_slots(total_), uint64_t{1})),
        settings.warps / settings.schedulers);
  }

  void tell_occupancy() {
    const Occupancy& now = launch_.occupancy;
    const std::string need =
        cause_ == Cause::Registers ? fmt::format("Each thread has {} registers", launch_.registers)
        : cause_ == Cause::SharedSize
            ? fmt::format("Each block has {} bytes of shared memory", grouped(launch_.shared_bytes))
            : fmt::format("Each block has {}", counted(launch_.block.count(), "thread", "threads"));
    say("{}, so an SM holds only {} of its {} warps ({}). Too few are left to run while others "
        "wait.",
        need, now.blocks * now.block_warps, settings.warps, per_cent(now.fraction));
    if (cause_ != Cause::Registers) return;
    BlockNeeds needs{static_cast<uint32_t>(launch_.block.count()), launch_.registers,
                     launch_.shared_bytes, now.shared_kb};
    while (--needs.registers != 0) {
      const Occupancy then = occupancy_of(settings, needs);
      if (then.fraction >= std::min(1.0, 2 * now.fraction))
        return say("With {} registers it would hold {}.", needs.registers,
                   then.blocks * then.block_warps);
    }
  }

  Cause cause_;
  uint32_t index_;
  const InstructionProfile& line_;
  const Counters& total_;
  const KernelStatistics& launch_;
  Sentences sentences_;
};

}  // namespace

std::vector<std::string> evidence_for(const Finding& finding, const Facts& facts) {
  return Witness(finding, facts).testify();
}

}  // namespace smx::profiler
