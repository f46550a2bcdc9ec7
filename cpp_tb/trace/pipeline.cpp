#include "cpp_tb/trace/pipeline.h"

#include <algorithm>

#include "sc_models/sm/unit.h"

namespace smx::trace {
namespace {

constexpr unsigned kFirstFlag = 256;
constexpr size_t kMostWaits = 32;  // Of one instruction. The last then lasts until it issues.

template <typename Visit>
void each_register_and_flag(const sm::RegisterSet& set, Visit visit) {
  for (unsigned word = 0; word < set.registers.size(); ++word) {
    for (const unsigned index : SetBits(set.registers[word])) visit(64 * word + index);
  }
  for (const unsigned flag : SetBits(uint32_t{set.flags})) visit(kFirstFlag + flag);
}

sm::RegisterSet sources_of(const sm::Decoded& decoded) {
  sm::RegisterSet sources{.flags =
                              static_cast<uint16_t>(decoded.needs.flags & ~decoded.writes.flags)};
  for (const uint8_t reg : decoded.sources) {
    if (reg != kZeroRegister) sources.registers[reg / 64] |= uint64_t{1} << reg % 64;
  }
  return sources;
}

}  // namespace

std::vector<Span<Stage>> Life::stages() const {
  const uint64_t dispatch = issue + sm::kDispatchDelay;
  std::vector<Span<Stage>> spans{{Stage::Issue, issue}, {Stage::Operands, issue + 1}};
  if (decoded->unit != Unit::Memory) {
    spans.push_back({Stage::Execute, dispatch});
  } else {
    spans.push_back({Stage::Queue, dispatch});
    if (passes != 0)
      spans.insert(spans.end(), {{Stage::Passes, first_pass}, {Stage::Data, last_pass + 1}});
  }
  const bool writes = ended && !decoded->writes.empty();
  std::erase_if(spans,
                [&](const Span<Stage>& span) { return span.start >= end - (writes ? 1 : 0); });
  if (writes) spans.push_back({Stage::Write, end - 1});
  return spans;
}

void Pipeline::add(const Snapshot& now, const Seats& seats, Phase phase) {
  follow_memory(now);
  for (unsigned slot = 0; slot < kMaxWarps; ++slot) {
    follow_results(now, slot);
    std::vector<Span<WarpCondition>>& waits = warps_[slot].waits;
    const WarpCondition condition = now.insides.warps[slot].condition;
    if (condition == WarpCondition::Absent) {
      waits.clear();
    } else if (waits.empty() || (waits.back().what != condition && waits.size() < kMostWaits)) {
      waits.push_back({condition, now.cycle});
    }
  }
  // Stores that the slot's last warp left in a buffer are still followed.
  if (now.launch) warps_[now.launch->warp].writers = {};
  if (phase == Phase::After) return;
  for (unsigned scheduler = 0; scheduler < kMaxSchedulers; ++scheduler) {
    const IssueProbe& probe = now.outputs.issue[scheduler];
    if (probe.count != 0 && seats[probe.warp].shown) issue(now, scheduler, seats[probe.warp]);
  }
  if (phase == Phase::Before) first_shown_ = lives_.size();
}

void Pipeline::follow_memory(const Snapshot& now) {
  if (now.pass == 0) return;
  const uint32_t pc = now.outputs.memory_pc;
  Warp& warp = warps_[now.outputs.memory_warp];
  Life*& life = warp.passing[pc];
  if (now.pass == 1) {
    const auto found = std::ranges::find_if(
        warp.open, [&](const Life* open) { return open->pc == pc && open->passes == 0; });
    life = found != warp.open.end() ? *found : nullptr;
  }
  if (life == nullptr) return;
  if (life->passes++ == 0) life->first_pass = now.cycle;
  life->last_pass = now.cycle;
  life->end = std::max(life->end, now.cycle + 1);
  last_open_cycle_ = now.cycle;
}

// An instruction ends with its result, which for a load is when the scoreboard lets it go. One
// without a result ends at its unit, or with its last pass.
void Pipeline::follow_results(const Snapshot& now, unsigned slot) {
  const SmInsides::Warp& board = now.insides.warps[slot];
  std::erase_if(warps_[slot].open, [&](Life* life) {
    last_open_cycle_ = now.cycle;
    const sm::Decoded& decoded = *life->decoded;
    if (decoded.unit == Unit::Memory && life->passes != 0) {
      const sm::RegisterSet pending{
          .flags = board.pending_flags, .wide = true, .registers = board.pending_registers};
      life->ended = board.condition == WarpCondition::Absent || !decoded.writes.overlaps(pending);
      if (!decoded.writes.empty()) life->end = now.cycle + (life->ended ? 0 : 1);
      return life->ended;
    }
    life->end = now.cycle + 1;
    if (decoded.unit == Unit::Memory) return false;
    if (decoded.writes.empty()) return life->ended = now.cycle >= life->issue + sm::kDispatchDelay;
    return life->ended = std::ranges::any_of(now.writes, [&](const Snapshot::Write& write) {
             return write.probe.warp == slot && write.probe.pc == life->pc;
           });
  });
}

void Pipeline::issue(const Snapshot& now, unsigned scheduler, const Seat& seat) {
  const IssueProbe& probe = now.outputs.issue[scheduler];
  Warp& warp = warps_[probe.warp];
  std::erase_if(warp.waits, [&](const auto& wait) { return wait.start == now.cycle; });
  for (uint8_t port = 0; port < probe.count; ++port) {
    lives_.push_back({.seat = seat,
                      .warp = probe.warp,
                      .scheduler = static_cast<uint8_t>(scheduler),
                      .port = port,
                      .pc = probe.pc + port,
                      .lanes = probe.lanes[port],
                      .decoded = decoder_.decode(probe.words[port]),
                      .number = lives_.size(),
                      .waits = warp.waits,
                      .issue = now.cycle,
                      .end = now.cycle + 1});
    Life& life = lives_.back();
    each_register_and_flag(sources_of(*life.decoded), [&](unsigned source) {
      const Life* writer = warp.writers[source];
      const bool is_fence = source == kFirstFlag + kTruePredicate;
      if (writer != nullptr && !is_fence && std::ranges::count(life.producers, writer->number) == 0)
        life.producers.push_back(writer->number);
    });
    each_register_and_flag(life.decoded->writes,
                           [&](unsigned result) { warp.writers[result] = &life; });
    warp.open.push_back(&life);
  }
  warp.waits.clear();
  last_open_cycle_ = now.cycle;
}

std::vector<const Life*> Pipeline::shown_lives() const {
  std::vector<const Life*> shown;
  for (size_t i = first_shown_; i < lives_.size(); ++i) shown.push_back(&lives_[i]);
  return shown;
}

}  // namespace smx::trace
