#include "tests/chip/scripted_sm.h"

#include <utility>

#include "toolchain/assembly/assembler.h"

namespace smx::test {

const SmOutputs& ScriptedSm::step(const SmInputs& inputs) {
  ++steps;
  cycle = inputs.cycle;
  out = {};
  credits += inputs.credits;
  if (inputs.reply != nullptr) {
    replies.push_back({cycle, *inputs.reply});
    out.reply_taken = true;
    --awaited_replies;
  }
  for (const Block& block : blocks_) out.resident_warps += block.warps;
  if (!blocks_.empty()) {
    Block& block = blocks_.front();
    out.issue[0].stall = Stall::Memory;
    if (block.next == block.script.size()) {
      out.blocks_done = bit(block.slot);
      block_ends.push_back(cycle);
      blocks_.pop_front();
    } else if (block.script[block.next](*this)) {
      ++block.next;
    }
  }
  if (inputs.grid_start != nullptr) grid_starts.push_back({cycle, *inputs.grid_start});
  if (const WarpLaunch* warp = inputs.launch) {
    launches.push_back({cycle, *warp});
    if (warp->block_warps != 0) {
      blocks_.push_back({warp->block, warp->block_warps, script_of_(number_, warp->block_id[0])});
    }
  }
  return out;
}

void ScriptedSm::reset() {
  ++resets;
  blocks_.clear();
  credits = kRequestCredits;
  awaited_replies = 0;
}

Step send(const MemoryRequest& request) {
  return [request](ScriptedSm& sm) {
    if (sm.credits == 0) return false;
    --sm.credits;
    sm.awaited_replies += request.wants_reply ? 1 : 0;
    sm.requests.push_back({sm.cycle, request});
    sm.out.request = &sm.requests.back().value;
    return true;
  };
}

Step read(uint64_t line, uint8_t sectors) {
  return send({.wants_reply = true, .sectors = sectors, .address = line});
}

Step write(uint64_t line, uint8_t value, unsigned bytes) {
  MemoryRequest request{.kind = RequestKind::Write, .address = line};
  request.data.fill(value);
  for (unsigned byte = 0; byte < bytes; ++byte) {
    request.byte_mask[byte / 64] |= uint64_t{1} << (byte % 64);
    request.sectors |= bit(byte / kSectorBytes);
  }
  return send(request);
}

Step await_replies() {
  return [](ScriptedSm& sm) { return sm.awaited_replies == 0; };
}

Step work(unsigned cycles) {
  return [cycles](ScriptedSm& sm) mutable {
    sm.out.issue[0] = {.count = 1, .pc = sm.launches.back().value.pc, .lanes = {kAllLanes}};
    return --cycles == 0;
  };
}

Step show(std::function<void(SmOutputs&)> change) {
  return [change = std::move(change)](ScriptedSm& sm) {
    change(sm.out);
    return true;
  };
}

Step hang() {
  return [](ScriptedSm& /*sm*/) { return false; };
}

Bench::Bench(std::vector<std::string> overrides, RunOptions options) {
  overrides.insert(overrides.begin(), "host.launch_latency=0");
  const auto make_sm = [this](const Settings& /*settings*/, unsigned number) {
    auto sm = std::make_unique<ScriptedSm>(script_of_, number);
    sms.push_back(sm.get());
    return sm;
  };
  chip =
      std::make_unique<Chip>(sc_core::sc_gen_unique_name("chip"), load_settings("k40", overrides),
                             std::move(options), make_sm, [] { sc_core::sc_start(); });
  load("NOP\nEXIT");
}

void Bench::load(const std::string& code) {
  launch.kernel = chip->load(assemble(code, "test.s").kernel, 0);
}

Counters Bench::run(Dim3 grid, Dim3 block, ScriptedSm::ScriptOf script_of) {
  script_of_ = std::move(script_of);
  launch.grid = grid;
  launch.block = block;
  chip->launch(launch);
  chip->synchronize();
  return chip->statistics().kernels.back().counters;
}

Counters Bench::run(const Script& script) {
  return run({1}, {32}, [&](unsigned /*sm*/, uint32_t /*block*/) { return script; });
}

}  // namespace smx::test
