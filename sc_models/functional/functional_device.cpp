// Gives a grid's blocks their turns. A block becomes resident only when the others have had a turn
// without ending, so most grids run in the storage of one block, which stays in the host's cache.
// Blocks that wait for each other still all get in, up to the number that the GPU can hold.
#include "sc_models/functional/functional_device.h"

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>
#include <utility>

#include "sc_models/device_base.h"
#include "sc_models/functional/interpreter.h"

namespace smx {
namespace {

constexpr uint64_t kProgressInstructions = 1 << 20;

// A turn lets at least one more path of each warp look at memory, and a warp has at most 32.
constexpr unsigned kRoundsOfDeadlock = kWarpSize + 2;

std::vector<WarpPlace> places_in(const std::deque<FunctionalBlock>& blocks) {
  std::vector<WarpPlace> places;
  for (const FunctionalBlock& block : blocks)
    std::ranges::copy(block.places(), std::back_inserter(places));
  return places;
}

class FunctionalDevice final : public DeviceBase {
 public:
  FunctionalDevice(const Settings& settings, RunOptions options)
      : DeviceBase(settings, std::move(options), false) {}

  void host_transfer(uint64_t /*address*/, uint64_t bytes, bool /*to_device*/) override {
    copy_time_ += copy_cycles(bytes);
  }

  // One cycle passes for each warp instruction.
  uint64_t now() const override { return copy_time_ + statistics().total.warp_instructions; }

 private:
  Counters run(const Grid& grid) override;

  std::map<uint32_t, Program> programs_;  // By PC.
  uint64_t copy_time_ = 0;
};

Counters FunctionalDevice::run(const Grid& grid) {
  Program& program = programs_.try_emplace(grid.entry_pc(), *grid.launch.kernel).first->second;
  program.bind(grid, memory());
  MemoryAccess access(grid, memory(), [&](Space space, const std::string& message) {
    warn_of_stray_read(grid, space, message);
  });
  Interpreter interpreter(grid, program, access, settings().sm_count, now());
  const std::vector<Lanes> thread_ids = grid.packed_thread_ids();
  const uint64_t blocks = grid.launch.grid.count();
  const uint64_t limit = allowance(statistics().total.warp_instructions);

  std::deque<unsigned> free_places(settings().sm_count * grid.occupancy.blocks);
  std::iota(free_places.begin(), free_places.end(), 0);
  std::deque<FunctionalBlock> storage;
  uint64_t started = 0;
  uint64_t done = 0;
  uint64_t next_report = kProgressInstructions;
  const auto start_next = [&](FunctionalBlock& block) {
    block.start(grid, started++, free_places.front());
    free_places.pop_front();
  };
  const auto counters = [&]() -> Counters {
    return {.blocks = done,
            .warp_instructions = interpreter.warp_instructions(),
            .thread_instructions = interpreter.thread_instructions()};
  };
  uint64_t last_activity = 0;
  unsigned idle_rounds = 0;

  for (size_t turn = 0; done < blocks; ++turn) {
    if (turn == storage.size() && started < blocks && !free_places.empty()) {
      const uint64_t local = turn * thread_ids.size() * grid.warp_local_bytes();
      start_next(
          storage.emplace_back(grid, thread_ids, memory().at(memory().local_base(0) + local)));
    }
    if (turn == storage.size()) {
      turn = 0;
      const uint64_t activity = interpreter.useful_instructions() + memory().host_polls();
      idle_rounds = std::exchange(last_activity, activity) == activity ? idle_rounds + 1 : 0;
      if (idle_rounds == kRoundsOfDeadlock)
        throw deadlock(grid, places_in(storage), blocks - started);
    }
    FunctionalBlock& block = storage[turn];
    while (block.live() != 0) {
      interpreter.run_turn(block);
      if (interpreter.warp_instructions() > limit || is_interrupted())
        throw stop(grid, counters(), places_in(storage));
      if (interpreter.warp_instructions() >= next_report) {
        next_report = interpreter.warp_instructions() + kProgressInstructions;
        report_progress(grid, done);
      }
      if (block.live() != 0) break;
      ++done;
      free_places.push_back(block.place);
      if (started < blocks) start_next(block);
    }
  }
  return counters();
}

}  // namespace

std::unique_ptr<Device> make_functional_device(const Settings& settings, RunOptions options) {
  return std::make_unique<FunctionalDevice>(settings, std::move(options));
}

}  // namespace smx
