// The special registers, such as %tid.x and %clock.
#include "arch/lanes.h"
#include "toolchain/lowering/division.h"
#include "toolchain/lowering/site.h"
#include "toolchain/parser/expressions.h"

namespace smx::ptx {
namespace {

Word launch_word(uint32_t offset) { return constant_word(kLaunchBank, offset); }

// Whether the name is the prefix, a number below `count`, and the suffix.
bool is_numbered(std::string_view name, std::string_view prefix, unsigned count,
                 std::string_view suffix = "") {
  if (!name.starts_with(prefix) || !name.substr(prefix.size()).ends_with(suffix)) return false;
  unsigned number = 0;
  name = name.substr(prefix.size(), name.size() - prefix.size() - suffix.size());
  return read_number(name, number, 10) && number < count;
}

// The lower word may wrap between two reads, so the upper one is read on both sides of it.
Number read_clock(Builder& b) {
  const Word before = b.special(SpecialRegister::ClockHigh);
  const Word low = b.special(SpecialRegister::ClockLow);
  const Word after = b.special(SpecialRegister::ClockHigh);
  return {low, b.select(b.compare(IntCompare::LT, low, imm(0), true), before, after).low};
}

std::optional<Number> read_geometry(Builder& b, std::string_view name, std::string_view component) {
  const size_t axis = std::string_view("xyzw").find(component.back());
  if (!is_geometry(name) || component.size() != 2 || axis > 3) return std::nullopt;
  if (axis == 3) return imm(0);
  const auto along = [&](SpecialRegister x) {
    return b.special(static_cast<SpecialRegister>(static_cast<size_t>(x) + axis));
  };
  if (name == "%tid") return along(SpecialRegister::ThreadX);
  if (name == "%ctaid") return along(SpecialRegister::BlockX);
  if (name == "%ntid") return launch_word(kBlockDimOffset + 4 * axis);
  return launch_word(kGridDimOffset + 4 * axis);
}

Number read_nanoseconds(Builder& b) {
  const Number scaled = b.product(read_clock(b), imm64(1000));
  return divide_integers(b, scaled, {launch_word(kClockMhzOffset), imm(0)}, false, false);
}

}  // namespace

bool is_geometry(std::string_view name) {
  return name == "%tid" || name == "%ntid" || name == "%ctaid" || name == "%nctaid";
}

std::optional<Number> read_special_register(Context& context, const Argument& argument) {
  Builder& b = context.builder;
  const std::string_view name = argument.name;
  if (!argument.component.empty()) return read_geometry(b, name, argument.component);
  const auto from_lane = [&](uint32_t bits) {
    return b.shift_left(imm(bits), b.special(SpecialRegister::Lane));
  };
  if (name == "%laneid") return b.special(SpecialRegister::Lane);
  if (name == "%warpid") return b.special(SpecialRegister::Warp);
  if (name == "%smid") return b.special(SpecialRegister::Sm);
  if (name == "%nsmid") return launch_word(kSmCountOffset);
  if (name == "%dynamic_smem_size") return launch_word(kDynamicSharedOffset);
  if (name == "%clock") return b.special(SpecialRegister::ClockLow);
  if (name == "%clock_hi") return b.special(SpecialRegister::ClockHigh);
  if (name == "%clock64") return read_clock(b);
  if (name == "%lanemask_eq") return from_lane(1);
  if (name == "%lanemask_ge") return from_lane(~0U);
  if (name == "%lanemask_gt") return from_lane(~1U);
  if (name == "%lanemask_lt") return b.complement(from_lane(~0U));
  if (name == "%lanemask_le") return b.complement(from_lane(~1U));
  if (name == "%nwarpid") return imm(context.options.sm_threads / kWarpSize);
  if (name == "%total_smem_size") {
    return b.sum(context.late.dynamic_shared, launch_word(kDynamicSharedOffset));
  }
  if (name == "%gridid") return Number{launch_word(kGridIdOffset), launch_word(kGridIdOffset + 4)};
  if (name == "%globaltimer" || name == "%globaltimer_lo") return read_nanoseconds(b);
  if (name == "%globaltimer_hi") return read_nanoseconds(b).high;
  if (name == "%envreg1") return launch_word(kGridWorkspaceOffset + 4);
  if (name == "%envreg2") return launch_word(kGridWorkspaceOffset);
  // No driver sets the other environment registers, no counter is set up, and no graph is running.
  if (is_numbered(name, "%envreg", 32) || is_numbered(name, "%pm", 8) ||
      is_numbered(name, "%pm", 8, "_64") || name == "%current_graph_exec") {
    return imm(0);
  }
  return std::nullopt;
}

}  // namespace smx::ptx
