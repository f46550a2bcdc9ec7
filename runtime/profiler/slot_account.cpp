#include "runtime/profiler/slot_account.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "arch/service.h"
#include "runtime/profiler/dependences.h"

namespace smx::profiler {
namespace {

constexpr double kMostOfTime = 0.6;  // Short waits that fill this share of warps' time hide none.
constexpr double kMostHidden = 10;   // Slots of long waits, for each that shows.
constexpr double kFewMisses = 0.02;  // Of fetches.

// Who is to blame for slots that no single instruction's stall explains, and in what proportions.
class Blame {
 public:
  struct Part {
    Cause cause;
    uint32_t instruction;
    double weight;
  };

  void add(Cause cause, uint32_t instruction, double weight) {
    if (weight <= 0) return;
    parts_.push_back({cause, instruction, weight});
    total_ += weight;
  }
  const std::vector<Part>& parts() const { return parts_; }
  double total() const { return total_; }

 private:
  std::vector<Part> parts_;
  double total_ = 0;
};

class Accountant {
 public:
  Accountant(const KernelProfile& profile, const Usage& usage, const Settings& settings)
      : profile_(profile),
        usage_(usage),
        settings_(settings),
        dependences_(find_dependences(profile)),
        is_short_(profile.counters.cycles < profile.launches.size() * settings.launch_latency) {
    double serial = 0;
    for (uint32_t i = 0; i < dependences_.size(); ++i)
      serial += dependences_[i].is_serial ? profile.instructions[i].counters.warp_instructions : 0;
    account_.serial_share = share(serial, profile.counters.warp_instructions);
    unmask_long_waits();
  }

  SlotAccount run() && {
    for (uint32_t i = 0; i < dependences_.size(); ++i) {
      if (profile_.instructions[i].slots() != 0) charge_instruction(i);
    }
    charge_memory_system();
    blame_missing_warps();
    charge_idle_slots();
    return std::move(account_);
  }

 private:
  Charge& of(Cause cause) { return account_.charges[static_cast<size_t>(cause)]; }

  void charge(Cause cause, uint32_t instruction, double slots) {
    if (slots <= 0) return;
    of(cause).slots += slots;
    of(cause).instructions[instruction] += slots;
  }

  void spread(double slots, const Blame& blame) {
    if (blame.total() == 0) of(Cause::MemoryLatency).slots += slots;
    for (const Blame::Part& part : blame.parts())
      charge(part.cause, part.instruction, slots * part.weight / blame.total());
  }

  void move(Cause from, Cause to, double fraction) {
    for (auto& [instruction, slots] : of(from).instructions) {
      charge(to, instruction, slots * fraction);
      of(from).slots -= slots * fraction;
      slots -= slots * fraction;
    }
  }

  // A stall shows only the warp nearest to issuing, so one warp's short wait hides the long waits
  // of all the rest. Short waits keep their slots as far as warps spend their time in them.
  void unmask_long_waits() {
    const Counters& total = profile_.counters;
    double short_time = 0;
    for (uint32_t i = 0; i < dependences_.size(); ++i) {
      const bool is_control =
          info(profile_.code(i).opcode).instruction_class == InstructionClass::Control;
      const double issues = profile_.instructions[i].counters.warp_instructions;
      short_time += issues * (dependences_[i].is_serial || is_control ? settings_.alu_latency : 1);
    }
    const auto sum = [&](auto reasons) {
      double slots = 0;
      for (const Stall reason : reasons) slots += total.stalls[static_cast<size_t>(reason)];
      return slots;
    };
    constexpr std::array kShort{Stall::Dependency, Stall::Branch};
    constexpr std::array kLong{Stall::Memory, Stall::Barrier};
    const double own = std::min(1.0, share(short_time, kMostOfTime * total.resident_warp_cycles));
    const double hidden = std::min(sum(kShort) * (1 - own), kMostHidden * sum(kLong));
    stall_scale_.fill(1);
    for (const Stall reason : kShort)
      stall_scale_[static_cast<size_t>(reason)] -= share(hidden, sum(kShort));
    for (const Stall reason : kLong)
      stall_scale_[static_cast<size_t>(reason)] += share(hidden, sum(kLong));
  }

  void charge_instruction(uint32_t i) {
    const InstructionProfile& counts = profile_.instructions[i];
    const Counters& total = profile_.counters;
    const double issued = counts.counters.issued_slots;
    // A guard that is false in every lane costs no more than a branch that is not taken.
    const double lanes =
        info(profile_.code(i).opcode).instruction_class == InstructionClass::Control
            ? 1
            : share(counts.counters.thread_instructions,
                    kWarpSize * counts.counters.warp_instructions);
    charge(Cause::Issue, i, issued * lanes);
    charge(Cause::Divergence, i, issued * (1 - lanes));

    const bool fetches_miss = total.instruction_misses > kFewMisses * total.instruction_hits;
    for (size_t reason = 0; reason < kStalls.size(); ++reason) {
      const double slots = counts.counters.stalls[reason] * stall_scale_[reason];
      if (slots == 0) continue;
      switch (static_cast<Stall>(reason)) {
        case Stall::RegisterBank:
          charge(Cause::RegisterBanks, i, slots);
          break;
        case Stall::UnitBusy:
          charge(unit_cause(i), i, slots);
          break;
        case Stall::Dependency:
          charge(account_.is_chain() ? Cause::Chain : Cause::Arithmetic, i, slots);
          break;
        case Stall::Policy:
          charge(Cause::Policy, i, slots);
          break;
        case Stall::Branch:
          charge(Cause::Branches, i, slots);
          break;
        case Stall::Fetch:
          charge(is_short_      ? Cause::ShortLaunch
                 : fetches_miss ? Cause::InstructionCache
                                : Cause::Branches,
                 i, slots);
          break;
        case Stall::Constant:
          charge(is_short_ ? Cause::ShortLaunch : Cause::ConstantCache, i, slots);
          break;
        case Stall::Barrier:
          charge(Cause::Barriers, i, slots);
          break;
        case Stall::Memory:
          charge_wait(dependences_[i].load.value_or(i), slots);
          break;
        case Stall::Replay:
          replay_slots_ += slots;
          break;
        default:  // The queue is full, or stores are still in it.
          queue_slots_ += slots;
      }
    }
  }

  // Where a scheduler cannot issue in every cycle, its rest shows as a busy unit too.
  Cause unit_cause(uint32_t i) const {
    const ClassInfo& kind = info(info(profile_.code(i).opcode).instruction_class);
    const auto if_busier = [&](Resource resource, Cause cause) {
      return settings_.issue_interval == 1 || usage_[resource] >= usage_[Resource::Issue]
                 ? cause
                 : Cause::Issue;
    };
    if (kind.unit == Unit::Fp64) return if_busier(Resource::Fp64, Cause::Fp64);
    if (kind.unit == Unit::Sfu) return if_busier(Resource::Sfu, Cause::Sfu);
    if (kind.unit == Unit::Shuffle) return Cause::Sfu;
    return kind.throttle != 0 ? if_busier(Resource::SlowInteger, Cause::SlowInteger) : Cause::Issue;
  }

  // The cause of an access's replays; or, with `wholly`, of all that it costs.
  struct Waste {
    Cause cause;
    bool wholly;
  };
  Waste waste_of(uint32_t i) const {
    const OpcodeInfo& row = info(profile_.code(i).opcode);
    if (const auto& worst = profile_.instructions[i].worst;
        worst && row.space == Space::Global &&
        is_service_address(worst->access.addresses[lowest_bit(worst->access.lanes)]))
      return {Cause::Services, true};
    if (row.space == Space::None) return {Cause::MemoryLatency, true};
    if (row.action != Action::Load && row.action != Action::Store) return {Cause::Atomics, true};
    if (row.space == Space::Local) return {Cause::LocalMemory, true};
    if (row.space == Space::Shared) return {Cause::BankConflicts, false};
    if (row.space == Space::Constant) return {Cause::ScatteredConstants, false};
    return {row.action == Action::Load ? Cause::ScatteredLoads : Cause::ScatteredStores, false};
  }

  double chip_use() const {
    return std::max({usage_[Resource::Crossbar], usage_[Resource::L2], usage_[Resource::Dram]});
  }

  // A wait for the result of `load` is queueing as far as its path is full. The rest is its
  // latency, of which its own replays are a part.
  void charge_wait(uint32_t load, double slots) {
    const Space space = info(profile_.code(load).opcode).space;
    const bool is_near = space == Space::Shared || space == Space::Constant;
    const Waste waste = waste_of(load);
    const double queueing =
        saturation(std::max(usage_[Resource::LoadStore], is_near ? 0 : chip_use()));
    queue_slots_ += slots * queueing;
    slots *= 1 - queueing;

    const Traffic& traffic = profile_.instructions[load].traffic;
    const double replaying = 2 * share(traffic.replays(), traffic.accesses);
    const double latency =
        is_near ? settings_.shared_latency : 2 * settings_.link_latency + settings_.l2_latency;
    const double wasted = waste.wholly ? 1 : replaying / (replaying + latency);
    charge(waste.cause, load, slots * wasted);
    charge(is_near ? Cause::SharedLatency : Cause::MemoryLatency, load, slots * (1 - wasted));
  }

  // The bytes of the loads, or of the stores and atomics.
  struct Flow {
    double moved = 0;  // Through the crossbar.
    double used = 0;
    double in_dram = 0;

    // Sectors that one access wastes may serve the next from L2, and then DRAM moved none in vain.
    double waste_in_dram() const {
      return std::clamp(share(1 - share(used, in_dram), 1 - share(used, moved)), 0.0, 1.0);
    }
  };
  size_t flow_of(uint32_t i) const {
    return info(profile_.code(i).opcode).action == Action::Load ? 0 : 1;
  }
  std::array<Flow, 2> find_flows() const {
    std::array<Flow, 2> flows;
    for (uint32_t i = 0; i < dependences_.size(); ++i) {
      const Traffic& traffic = profile_.instructions[i].traffic;
      flows[flow_of(i)].moved += traffic.sectors * kSectorBytes;
      flows[flow_of(i)].used += std::min(traffic.lane_bytes, traffic.sectors * kSectorBytes);
    }
    // Stores make DRAM read too, where they fill only part of a sector.
    flows[0].in_dram =
        std::min<double>(flows[0].moved, profile_.counters.dram_reads * kSectorBytes);
    flows[1].in_dram = usage_.dram_bytes - flows[0].in_dram;
    return flows;
  }

  // Queueing goes to the users of the fullest stage. Replays go to the accesses that were replayed,
  // unless that stage is so full that the warps would have waited anyway.
  void charge_memory_system() {
    const bool in_sm = usage_[Resource::LoadStore] >= chip_use();
    const bool in_dram = !in_sm && usage_[Resource::Dram] == chip_use();
    const Cause stage = in_sm ? Cause::LoadStore : in_dram ? Cause::Dram : Cause::L2;
    const std::array<Flow, 2> flows = find_flows();
    Blame replayed;
    Blame users;
    for (uint32_t i = 0; i < dependences_.size(); ++i) {
      const InstructionProfile& counts = profile_.instructions[i];
      const Traffic& traffic = counts.traffic;
      if (info(profile_.code(i).opcode).space == Space::None) continue;
      const Waste waste = waste_of(i);
      if (in_sm) users.add(Cause::Divergence, i, counts.empty_accesses());
      const bool locks =
          waste.cause == Cause::Atomics && info(profile_.code(i).opcode).space == Space::Shared;
      replayed.add(waste.cause, i, locks ? traffic.transactions : traffic.replays());
      const Flow& flow = flows[flow_of(i)];
      double use = load_store_cycles(profile_.code(i), counts, settings_);
      double wasted = share(traffic.replays(), traffic.transactions);
      if (!in_sm) {
        const double unused =
            std::max(0.0, 1 - share(traffic.lane_bytes, traffic.sectors * kSectorBytes));
        use = traffic.sectors * (in_dram ? share(flow.in_dram, flow.moved) : 1);
        wasted = std::min(wasted, unused * (in_dram ? flow.waste_in_dram() : 1));
      }
      if (waste.wholly) wasted = 1;
      users.add(waste.cause, i, use * wasted);
      users.add(stage, i, use * (1 - wasted));
    }
    const double fullest = std::max(usage_[Resource::LoadStore], chip_use());
    spread(replay_slots_ * (1 - saturation(fullest)), replayed);
    spread(replay_slots_ * saturation(fullest) + queue_slots_, users);
    // With no stage near its peak, the queue is full because replies are slow to free its entries.
    if (saturation(fullest) == 0) move(stage, Cause::MemoryLatency, 1);
  }

  // Waits that more warps would have filled go to whatever kept those warps away.
  void blame_missing_warps() {
    const KernelStatistics& launch = *profile_.longest;
    const Occupancy& occupancy = launch.occupancy;
    const double on_offer = std::min<double>(
        settings_.warps,
        std::max(1.0, share(launch.grid.count(), settings_.sm_count)) * occupancy.block_warps);
    const double kept_out = std::max(0.0, 1 - occupancy.blocks * occupancy.block_warps / on_offer);
    const Cause limit = occupancy.limiter == Limiter::Registers      ? Cause::Registers
                        : occupancy.limiter == Limiter::SharedMemory ? Cause::SharedSize
                                                                     : Cause::BlockSize;
    for (const Cause wait :
         {Cause::MemoryLatency, Cause::SharedLatency, Cause::Arithmetic, Cause::Branches}) {
      move(wait, limit, kept_out);
      if (profile_.idle_beside_others == 0)
        move(wait, Cause::SmallGrid, 1 - on_offer / settings_.warps);
    }
    if (limit != Cause::BlockSize) move(Cause::Chain, limit, kept_out);
  }

  void charge_idle_slots() {
    const KernelStatistics& launch = *profile_.longest;
    const bool is_small = launch.grid.count() < settings_.sm_count ||
                          launch.grid.count() * launch.occupancy.block_warps <
                              settings_.sm_count * settings_.schedulers;
    of(Cause::OtherGrids).slots += profile_.idle_beside_others;
    of(is_small    ? Cause::SmallGrid
       : is_short_ ? Cause::ShortLaunch
                   : Cause::Tail)
        .slots +=
        profile_.counters.stalls[static_cast<size_t>(Stall::Idle)] - profile_.idle_beside_others;
  }

  const KernelProfile& profile_;
  const Usage& usage_;
  const Settings& settings_;
  std::vector<Dependence> dependences_;
  bool is_short_;  // Launching it takes longer than running it.
  SlotAccount account_;
  std::array<double, kStalls.size()> stall_scale_{};
  double replay_slots_ = 0;
  double queue_slots_ = 0;
};

}  // namespace

SlotAccount account_for_slots(const KernelProfile& profile, const Usage& usage,
                              const Settings& settings) {
  return Accountant(profile, usage, settings).run();
}

}  // namespace smx::profiler
