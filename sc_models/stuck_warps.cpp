#include "sc_models/stuck_warps.h"

#include <algorithm>
#include <map>

namespace smx {
namespace {

std::string awaited(const Grid& grid, uint32_t pc) {
  const Instruction& in = grid.instruction_at(pc);
  if (in.opcode == Opcode::Bar) {
    return in.form == Form::Immediate ? fmt::format("at barrier {}", in.immediate % kBarriers)
                                      : "at a barrier";
  }
  if (in.opcode == Opcode::WarpSync) return "at a WARPSYNC for lanes that never come";
  return fmt::format("after {}", info(in.opcode).mnemonic);
}

}  // namespace

void describe_stuck_warps(const Grid& grid, uint64_t block, const std::vector<StuckWarp>& warps,
                          std::vector<std::string>& lines) {
  std::map<uint32_t, std::string> warps_at;
  for (const auto& [warp, pc] : warps) {
    std::string& list = warps_at[pc];
    list += (list.empty() ? "" : ", ") + std::to_string(warp);
  }
  for (const auto& [pc, list] : warps_at) {
    const bool several = list.find(',') != std::string::npos;
    lines.push_back(fmt::format("{}: {}, {} {} {} {}", grid.describe_pc(pc),
                                grid.describe_block(block), several ? "warps" : "warp", list,
                                several ? "wait" : "waits", awaited(grid, pc)));
  }
}

KernelFault deadlock(const Grid& grid, const std::vector<std::string>& lines) {
  constexpr size_t kShown = 12;
  std::string text = fmt::format("kernel '{}' is in deadlock:", grid.image().name);
  for (size_t i = 0; i < std::min(lines.size(), kShown); ++i) text += "\n  " + lines[i];
  if (lines.size() > kShown) text += fmt::format("\n  and {} more", lines.size() - kShown);
  return {KernelFault::Kind::Deadlock, Error("{}", text)};
}

}  // namespace smx
