// Where a warp's lanes are together, given that the lowest PC runs first (arch/warp_paths.h).
//
// Lanes that branch forward wait at the target until the rest arrive or pass it, so the warp may be
// split in every block between the two, and in every block of a loop that some lanes leave early.
// Lanes that block or yield while split let the others run on, and the warp is then adrift until an
// aligned barrier.
#include <algorithm>
#include <map>

#include "arch/lanes.h"
#include "toolchain/optimizer/passes.h"
#include "toolchain/optimizer/polling.h"

namespace smx::ptx {
namespace {

// Past this, the warp is taken to be split everywhere.
constexpr unsigned kMaxSweeps = 24;

bool is_aligned_barrier(const Operation& operation) { return operation.aligned; }

bool differs_by_lane(const Operation& operation) {
  if (operation.opcode == Opcode::S2r) {
    return static_cast<SpecialRegister>(operation.immediate) <= SpecialRegister::Lane;
  }
  const OpcodeInfo& row = operation.row();
  return operation.opcode == Opcode::Shfl || row.space == Space::Local ||
         (row.space != Space::None && row.action != Action::Load);
}

class Convergence {
 public:
  explicit Convergence(Graph& graph)
      : blocks_(graph.blocks),
        polls_(find_polling_latches(graph)),
        varies_(graph.values.size()),
        split_(blocks_.size()),
        merges_(blocks_.size()) {
    for (unsigned count = 0; changed_; ++count) {
      if (count == kMaxSweeps) {
        split_.assign(blocks_.size(), true);
        varies_.assign(varies_.size(), true);
      }
      changed_ = false;
      sweep();
    }
  }

  bool split_at_start(BlockId id) const { return split_[id] || adrift_at_[id]; }
  bool needs_yield(BlockId id) const { return polls_[id] && blocks_[id].scatters; }

 private:
  bool varies(Word word) const { return word.is_value() && varies_[word.bits]; }

  void set(std::vector<bool>::reference flag) {
    changed_ |= !flag;
    flag = true;
  }

  void mark_values(BlockId id, bool split) {
    for (const Phi& phi : blocks_[id].phis) {
      const auto input_varies = [&](const Phi::Input& input) {
        return varies(input.word) || !input.word.present();
      };
      if (split || merges_[id] || std::any_of(phi.inputs.begin(), phi.inputs.end(), input_varies)) {
        set(varies_[phi.out]);
      }
    }
    for (const Operation& operation : blocks_[id].code) {
      const bool from_sources =
          operation.opcode != Opcode::Vote && std::any_of(operation.in.begin(), operation.in.end(),
                                                          [&](Word word) { return varies(word); });
      if (!split && !from_sources && !differs_by_lane(operation)) continue;
      for (const ValueId out : operation.out) {
        if (out != kNone) set(varies_[out]);
      }
    }
  }

  // Returns whether the warp is adrift after the block.
  bool drifts(BlockId id, bool adrift) const {
    for (const Operation& operation : blocks_[id].code) {
      if (is_aligned_barrier(operation)) {
        adrift &= split_[id];
      } else if (operation.opcode == Opcode::Bar || operation.opcode == Opcode::WarpSync) {
        adrift |= split_[id];
      }
    }
    return adrift;
  }

  void sweep() {
    adrift_at_.assign(blocks_.size(), false);
    std::vector<BlockId> split_from(blocks_.size(), kNone);  // By the last block of a split loop.
    BlockId reach = 0;
    bool adrift = false;
    for (BlockId id = 0; id < blocks_.size(); ++id) {
      Block& block = blocks_[id];
      if (id < reach) set(split_[id]);
      adrift_at_[id] = adrift;
      mark_values(id, split_at_start(id));
      adrift = drifts(id, adrift);
      // Lanes that leave for an EXIT are as good as gone.
      const auto ways = std::count_if(block.successors.begin(), block.successors.end(),
                                      [&](BlockId next) { return !blocks_[next].only_stops(); });
      block.scatters = split_[id] || adrift || (ways == 2 && varies(block.condition));
      if (!block.scatters) continue;
      adrift |= polls_[id];
      for (const BlockId next : block.successors) {
        if (blocks_[next].only_stops()) continue;
        set(merges_[next]);
        reach = std::max(reach, next);
        if (next <= id) split_from[id] = std::min(split_from[id], next);
      }
    }
    BlockId first = kNone;
    for (BlockId id = blocks_.size(); id-- > 0;) {
      first = std::min(first, split_from[id]);
      if (first <= id) set(split_[id]);
    }
  }

  std::vector<Block>& blocks_;
  std::vector<bool> polls_, varies_, split_, merges_, adrift_at_;
  bool changed_ = true;
};

// The WARPSYNCs of one stretch of split blocks that stand before the same kind of operation. Unless
// each dominates the next, lanes may reach different ones and must still exchange their values.
struct Rendezvous {
  std::vector<Operation*> syncs;
  BlockId last_block = 0;
  bool in_branches = false;
};

Operation* operation_after(Operation& sync, Block& block) {
  Operation* next = &sync + 1;
  return next != block.code.data() + block.code.size() && next->crosses_lanes() && next->ordered
             ? next
             : nullptr;
}

void mark_meetings(Graph& graph, const Convergence& convergence) {
  std::map<std::pair<Opcode, uint16_t>, Rendezvous> stretch;
  for (BlockId id = 0; id <= graph.blocks.size(); ++id) {
    if (id == graph.blocks.size() || !convergence.split_at_start(id)) {
      for (const auto& [kind, rendezvous] : stretch) {
        for (Operation* sync : rendezvous.syncs) sync->meets = rendezvous.in_branches;
      }
      stretch.clear();
      continue;
    }
    Block& block = graph.blocks[id];
    for (Operation& sync : block.code) {
      if (is_aligned_barrier(sync)) break;
      if (sync.opcode != Opcode::WarpSync) continue;
      const Operation* next = operation_after(sync, block);
      const Operation& kind = next != nullptr ? *next : sync;
      Rendezvous& rendezvous = stretch[{kind.opcode, kind.modifiers.bits()}];
      rendezvous.in_branches |= !graph.blocks[rendezvous.last_block].dominates(block);
      rendezvous.last_block = id;
      rendezvous.syncs.push_back(&sync);
    }
  }
}

// A WARPSYNC that is dropped becomes a NOP, which holds the scheduler back only if it is ordered.
void settle_syncs(Block& block, bool together) {
  Word synchronized;  // A mask whose lanes are all here.
  for (Operation& sync : block.code) {
    together |= is_aligned_barrier(sync);
    if (sync.opcode != Opcode::WarpSync) continue;
    const Word mask = sync.in[kB];
    Operation* next = operation_after(sync, block);
    bool needed = sync.meets || (!together && mask != synchronized);
    synchronized = sync.meets ? Word{} : mask;
    together |= synchronized.is(kAllLanes);
    if (next != nullptr) next->ordered = sync.meets;
    if (next != nullptr && sync.meets) {
      next->meets = true;
      next->in[kQ] = mask;
      needed = false;
    }
    sync.meets = false;
    if (needed) continue;
    sync = make_operation(Opcode::Nop);
    sync.ordered = next == nullptr;
  }
}

}  // namespace

void plan_convergence(Graph& graph) {
  const Convergence convergence(graph);
  mark_meetings(graph, convergence);
  for (BlockId id = 0; id < graph.blocks.size(); ++id) {
    Block& block = graph.blocks[id];
    settle_syncs(block, !convergence.split_at_start(id));
    if (!convergence.needs_yield(id)) continue;
    block.code.push_back(make_operation(Opcode::Yield));
    block.code.back().line = block.line;
  }
}

}  // namespace smx::ptx
