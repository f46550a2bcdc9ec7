#include "sc_models/stuck_warps.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

namespace smx {
namespace {

constexpr size_t kLinesShown = 24;
constexpr size_t kBlocksShown = 3;

// What a warp waits for; empty if it can run.
std::string awaited(const Grid& grid, uint32_t pc, bool stuck) {
  if (grid.only_waits_at(pc)) return "in a loop, for memory to change";
  const Instruction& in = grid.instruction_at(pc);
  if (in.opcode == Opcode::Bar) {
    if (in.form == Form::Immediate) return fmt::format("at barrier {}", in.immediate % kBarriers);
    return in.form == Form::Register && in.b == kZeroRegister ? "at barrier 0" : "at a barrier";
  }
  if (in.opcode == Opcode::WarpSync) return "at a WARPSYNC for other lanes";
  return stuck ? fmt::format("after {}", info(in.opcode).mnemonic) : "";
}

// Such as "warps 0-3, 6".
std::string list_warps(const std::vector<unsigned>& warps) {
  std::vector<std::string> runs;
  for (size_t first = 0, last = 0; first < warps.size(); first = ++last) {
    while (last + 1 < warps.size() && warps[last + 1] == warps[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(warps[first])
                                 : fmt::format("{}-{}", warps[first], warps[last]));
  }
  return fmt::format("{} {}", warps.size() == 1 ? "warp" : "warps", fmt::join(runs, ", "));
}

struct Group {
  uint32_t pc = 0;
  size_t warps = 0;
  std::map<uint64_t, std::vector<unsigned>> blocks;
};

std::string describe_group(const Grid& grid, const Group& group, const std::string& wait) {
  std::vector<std::string> parts;
  size_t listed = 0;
  for (const auto& [block, warps] : group.blocks) {
    if (parts.size() == kBlocksShown) {
      parts.push_back(fmt::format("and {} more in {} other blocks", group.warps - listed,
                                  group.blocks.size() - kBlocksShown));
      break;
    }
    parts.push_back(grid.describe_block(block) + ", " + list_warps(warps));
    listed += warps.size();
  }
  return fmt::format("\n  {}: {} {}{}{}", grid.describe_pc(group.pc), fmt::join(parts, "; "),
                     wait.empty() ? "run" : "wait", group.warps == 1 ? "s" : "",
                     wait.empty() ? "" : " " + wait);
}

}  // namespace

std::string describe_places(const Grid& grid, std::vector<WarpPlace> places, bool stuck) {
  std::ranges::sort(places, {}, &WarpPlace::warp);
  const KernelImage& image = grid.image();
  std::map<std::tuple<uint32_t, uint32_t, std::string>, Group> groups;
  for (const auto& [block, warp, last_pc] : places) {
    const uint32_t index = std::min<size_t>(last_pc - grid.entry_pc(), image.code.size() - 1);
    const uint32_t pc = grid.entry_pc() + index;
    const SourceLine line = index < image.lines.size() ? image.lines[index] : SourceLine{};
    Group& group = groups[{line.cuda_file, line.cuda_line != 0 ? line.cuda_line : index,
                           awaited(grid, pc, stuck)}];
    group.pc = group.warps++ == 0 ? pc : std::min(group.pc, pc);
    group.blocks[block].push_back(warp);
  }
  std::string text;
  size_t shown = 0;
  for (const auto& [key, group] : groups) {
    if (shown++ == kLinesShown)
      return text + fmt::format("\n  and at {} more places", groups.size() - kLinesShown);
    text += describe_group(grid, group, std::get<std::string>(key));
  }
  return text;
}

KernelFault deadlock(const Grid& grid, std::vector<WarpPlace> places, uint64_t unstarted) {
  std::string text = describe_places(grid, std::move(places), true);
  if (unstarted != 0)
    text += fmt::format("\n  {} more blocks cannot start until one of these ends", unstarted);
  return {KernelFault::Kind::Deadlock,
          Error("kernel '{}' is in deadlock:{}", grid.image().name, text)};
}

}  // namespace smx
