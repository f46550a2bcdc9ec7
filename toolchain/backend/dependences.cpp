#include "toolchain/backend/dependences.h"

#include <utility>

#include "arch/settings.h"

namespace smx::ptx {
namespace {

// A global load may go all the way to DRAM, so it is started as early as it can be.
constexpr uint32_t kGlobalLatency = 300;

// Nothing that touches memory or other lanes may cross it.
bool is_fence(const Operation& operation) {
  return operation.ordered || operation.unit() == Unit::Control ||
         operation.row().action == Action::LoadLock ||
         operation.row().action == Action::StoreUnlock;
}

bool is_read_only(const Operation& operation) {
  return operation.row().space == Space::Constant ||
         (operation.row().has(Modifier::Cache) && operation.modifiers.get<Cache>() == Cache::NC);
}

int32_t bytes_of(const Operation& operation) {
  return static_cast<int32_t>(
      access_bytes({.opcode = operation.opcode, .modifiers = operation.modifiers}));
}

}  // namespace

uint32_t latency_of(const Operation& operation) {
  static const Settings settings;
  switch (operation.unit()) {
    case Unit::Fp64:
      return settings.fp64_latency;
    case Unit::Sfu:
      return settings.sfu_latency;
    case Unit::Shuffle:
      return settings.shuffle_latency;
    case Unit::Memory:
      if (operation.row().space == Space::Global) return kGlobalLatency;
      return operation.row().space == Space::Local ? settings.l1_latency : settings.shared_latency;
    default:
      return (operation.wide ? 2 : 1) * settings.alu_latency;
  }
}

DependenceFinder::DependenceFinder(const Graph& graph)
    : DependenceFinder(graph.values.size(), true) {
  for (BlockId id = 0; id < graph.blocks.size(); ++id) {
    for (const Phi& phi : graph.blocks[id].phis) {
      for (const Phi::Input& input : phi.inputs) {
        if (input.from >= id && input.word.is_value()) replaces_[input.word.bits] = phi.out;
      }
    }
  }
}

DependenceFinder::History& DependenceFinder::history(ValueId value) {
  History& history = histories_[value];
  if (std::exchange(history.run, runs_) != runs_) {
    history.writer = kNone;
    history.readers.clear();
  }
  return history;
}

void DependenceFinder::order(uint32_t first, uint32_t second, uint32_t delay) {
  if (first == kNone || first == second) return;
  found_.after[first].push_back({second, delay});
  ++found_.waiting[second];
}

void DependenceFinder::read(History& history, uint32_t index) {
  if (history.writer != kNone) order(history.writer, index, latency_of(run_[history.writer]));
  history.readers.push_back(index);
}

void DependenceFinder::write(History& history, uint32_t index) {
  if (history.writer != kNone) order(history.writer, index, latency_of(run_[history.writer]));
  for (const uint32_t reader : history.readers) order(reader, index, 0);
  history.writer = index;
  history.readers.clear();
}

// Two accesses are apart if their spaces differ, or they are at different offsets from one base.
bool DependenceFinder::conflict(const Access& first, const Access& second) const {
  const Operation& x = run_[first.index];
  const Operation& y = run_[second.index];
  if (x.row().space != y.row().space) return false;
  if (x.row().action == Action::Load && y.row().action == Action::Load) return false;
  if (x.operand(kA) != y.operand(kA) || first.base_writer != second.base_writer) return true;
  return x.immediate < y.immediate + bytes_of(y) && y.immediate < x.immediate + bytes_of(x);
}

Dependences DependenceFinder::find(std::span<const Operation> run) {
  ++runs_;
  run_ = run;
  found_.after.resize(run.size());
  found_.waiting.resize(run.size());
  std::vector<Access> accesses;  // Since the last fence.
  std::vector<uint32_t> fenced;  // All that the next fence must follow.
  uint32_t fence = kNone;
  // A 64-bit add uses the carry only within itself, so it just keeps out of PTX's own chains.
  History chain;
  for (uint32_t index = 0; index < run.size(); ++index) {
    const Operation& operation = run[index];
    if (is_fence(operation)) {
      for (const uint32_t before : std::exchange(fenced, {index})) order(before, index, 0);
      accesses.clear();
      fence = index;
    } else if (operation.crosses_lanes() || operation.unit() == Unit::Memory) {
      order(fence, index, 0);
      fenced.push_back(index);
      if (operation.unit() == Unit::Memory && !is_read_only(operation)) {
        Access access{index, 0};
        for (const Word word : {operation.in[kA], operation.in[kA + 1]}) {
          if (word.is_value()) access.base_writer += history(word.bits).writer;
        }
        for (const Access& before : accesses) {
          if (conflict(before, access)) order(before.index, index, 0);
        }
        accesses.push_back(access);
      }
    }
    if (operation.wide) read(chain, index);
    if (operation.uses_carry() && orders_chains_) write(chain, index);
    for (const Word word : operation.in) {
      if (word.is_value()) read(history(word.bits), index);
    }
    for (const ValueId out : operation.out) {
      if (out == kNone) continue;
      write(history(out), index);
      if (replaces_[out] == kNone) continue;
      for (const uint32_t reader : history(replaces_[out]).readers) order(reader, index, 0);
    }
  }
  return std::exchange(found_, {});
}

}  // namespace smx::ptx
