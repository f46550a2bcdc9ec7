// The load/store unit, against a flat memory on which each instruction acts at once, lane by lane.
// Whatever the caches do, loads must see that memory, and after a flush the chip must hold it.
#include "cpp_tb/units/harness/chip_memory.h"
#include "cpp_tb/units/harness/instructions.h"

namespace smx::tb::load_store_unit {

using enum Opcode;
using Quad = std::array<Lanes, 4>;

constexpr uint64_t kGlobal = 0x7'ffff'0000, kReadOnly = 0x9'0000'0000;
constexpr uint64_t kLocalBase = 0xa'0000'0000, kConstantBase = 0xb'0000'0000;
constexpr unsigned kSharedBytes = 4096;  // The bench's block has the top of shared memory.

struct GridStart {
  Field valid{1, "valid"}, shared_kb{6, "shared_kb"}, wide_banks{1, "wide_banks"};
  Field new_code{1, "new_code"};
};

LaneAddresses strided(uint64_t start, unsigned stride) {
  LaneAddresses addresses;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) addresses[lane] = start + lane * stride;
  return addresses;
}

class Bench {
 public:
  explicit Bench(Dut& dut) : chip(dut), dut_(dut) {}

  ChipMemory chip;
  std::map<Event, unsigned> events;
  unsigned release_port = 0, replay_cycles = 0;  // Of the last release and the last instruction.
  LaneMask locks_granted = 0;
  unsigned warp = 2;            // Of scheduler 1.
  bool policy_meddles = false;  // It sends some misses around L1.

  void start_grid(const Config& config, unsigned shared_kb = 48, bool wide_banks = false) {
    dut_["config_i"] = config_ = config;
    GridStart start;
    start.valid = true;
    start.shared_kb = shared_kb;
    start.wide_banks = wide_banks;
    dut_["grid_start_i"] = start;
    dut_.tick();
    dut_["grid_start_i"] = GridStart();
    shared_base_ = 1024 * shared_kb - kSharedBytes;
    for (unsigned at = shared_base_; at < 1024 * shared_kb; at += 128) {
      restore(dut_, Part::Shared, 0, at / 128, shared_.line(at));
    }
  }

  // A write by the host or by another SM.
  void write_from_outside(uint64_t address) {
    const uint64_t value = any_bits();
    chip.memory.write(address, 8, value);
    truth_.write(address, 8, value);
  }

  // Runs until the instruction has left the queue. Addresses are within its space.
  void run(const Instruction& in, LaneAddresses addresses, LaneMask lanes = kAllLanes) {
    const Decoded instruction = decoded(in);
    const Space space = info(in.opcode).space;
    Operation head;
    head.tag.pc = ++count_;
    head.tag.scheduler = 1;
    head.tag.warp = warp;
    head.tag.destination = instruction.usage.destination;
    head.opcode = in.opcode;
    head.unit = Unit::Memory;
    head.mods = instruction.mods;
    head.space = space;
    head.action = instruction.action;
    head.bytes = instruction.bytes;
    head.immediate = in.immediate;
    head.lanes = lanes;
    head.base = std::array<uint64_t, 5>{0, 0, shared_base_, kLocalBase, kConstantBase}[head.space];

    Operands operands;
    for (Lanes& slot : operands) slot = any_lanes();
    Awaited awaited{head.tag, lanes};
    for (const unsigned lane : SetBits(lanes)) {
      const uint64_t a = addresses[lane] - in.immediate;
      operands[kSlotA][lane] = a;
      if (space == Space::Global) operands[kSlotA + 1][lane] = a >> 32;
      act(in, head, addresses[lane], lane, operands, awaited.values);
    }
    const Destination& d = head.tag.destination;
    if (d.width != 0 || d.fence) awaited_.emplace(count_, awaited);

    dut_["head_valid_i"] = true;
    dut_["head_i"] = head;
    dut_["operands_i"] = operands;
    replay_cycles = 0;
    wait_until([&] { return step(&head, &addresses); });
    dut_["head_valid_i"] = false;
  }

  void drain() {
    wait_until([&] { return !step() && awaited_.empty() && chip.idle(); });
    for (unsigned cycle = 0; cycle < 128; ++cycle) step();  // Releases that nothing waits for.
  }

  void flush() {
    drain();
    dut_["command_i"] = Command(Context::Flush);
    step();
    dut_["command_i"] = Command();
    wait_until([&] { return !step() && dut_["flushing_o"].value() == 0; });
    dut_["reply_valid_i"] = false;
    check(chip.memory.agrees_with(truth_) && truth_.agrees_with(chip.memory),
          "memory holds what was stored, after a flush");
  }

 private:
  struct Awaited {
    Tag tag;
    LaneMask unwritten;
    Quad values{};
    uint64_t written_at = 0;
  };

  void wait_until(const auto& done) {
    for (unsigned cycles = 0; !done(); ++cycles) check(cycles < 20000, "the unit makes progress");
  }

  // What one lane of the instruction does to the flat memory.
  void act(const Instruction& in, const Operation& head, uint64_t address, unsigned lane,
           Operands& operands, Quad& loaded) {
    const auto c = [&](unsigned word) -> uint32_t& {
      return operands[word < 2 ? kSlotC + word : word][lane];
    };
    Memory& memory = head.space.is(Space::Shared) ? shared_ : truth_;
    if (head.space.is(Space::Local)) address = address / 4 * 128 + 4 * lane + address % 4;
    address += head.base;
    const unsigned words = (head.bytes + 3) / 4, word_bytes = std::min<unsigned>(head.bytes, 4);
    for (unsigned n = 0; n < words; ++n) loaded[n][lane] = memory.read(address + 4 * n, word_bytes);
    const auto size = head.bytes < 4 ? in.modifiers.get<Subword>() : Subword::B32;
    if (size == Subword::S8) loaded[0][lane] = (loaded[0][lane] ^ 0x80) - 0x80;
    if (size == Subword::S16) loaded[0][lane] = (loaded[0][lane] ^ 0x8000) - 0x8000;

    const bool swaps = head.action.is(Action::CompareSwap) && one_in(2);
    if (swaps || head.action.is(Action::Store) || head.action.is(Action::StoreUnlock)) {
      for (unsigned n = 0; n < words; ++n) memory.write(address + 4 * n, word_bytes, c(n));
    }
    for (unsigned n = 0; swaps && n < words; ++n) c(words + n) = loaded[n][lane];
    if (head.action.is(Action::Atomic)) {
      memory.write(address, head.bytes,
                   memory.read(address, head.bytes) + (uint64_t{c(1)} << 32 | c(0)));
    }
  }

  // One cycle. Returns whether the head left the queue.
  bool step(const Operation* head = nullptr, const LaneAddresses* addresses = nullptr) {
    const bool may_send = chip.slowness == 1 || !one_in(4);
    chip.drive_reply();
    dut_["may_send_i"] = may_send;
    dut_["bypasses_i"] = policy_meddles && one_in(3);
    const bool reads_constant = dut_["constant_read_o"].value() != 0;
    dut_["constant_hit_i"] = reads_constant && !one_in(3);
    if (reads_constant) {
      const uint64_t address = dut_["constant_address_o"].value() / 16 * 16;
      dut_["constant_data_i"] = std::array{truth_.read(address, 8), truth_.read(address + 8, 8)};
    }

    const Request request = chip.take_request();
    check(may_send || !request.valid, "a request has a credit");
    if (request.valid && request.kind.is(RequestKind::Atomic)) {
      check(head != nullptr && request.atomic == head->mods % 16, "an atomic names its operation");
    }
    if (head != nullptr && dut_["access_o"].value() != 0) {
      const auto probe = dut_["access_addresses_o"].as<Pair>();
      for (const unsigned lane : SetBits(head->lanes)) {
        check_equal(uint64_t{probe[1][lane]} << 32 | probe[0][lane], (*addresses)[lane],
                    "an address", lane);
      }
    }
    const auto event = Event(dut_["event_o"].value());
    ++events[event];
    const auto outcome = dut_["outcome_o"].as<PassOutcome>();
    check_equal(outcome.filled, event == Event::Fill, "whether policies hear of a reply");
    if (event == Event::L1Miss || event == Event::ReadOnlyMiss || event == Event::UncachedLoad)
      check(outcome.missed != 0, "policies hear of each miss");
    replay_cycles += dut_["replay_cycles_o"].value();
    take_result();
    take_releases();
    const bool popped = dut_["pop_o"].value() != 0;
    dut_.tick();
    return popped;
  }

  void take_result() {
    const auto result = dut_["result_o"].as<Result>();
    const Destination& d = result.tag.destination;
    if (!result.valid || (d.width == 0 && !d.fence)) return;
    check(awaited_.contains(result.tag.pc), "a result comes before its release");
    Awaited& awaited = awaited_.at(result.tag.pc);
    check(same(result.tag, awaited.tag), "a result has its instruction's tag");
    check((result.lanes & ~awaited.unwritten) == 0, "only active lanes are written, and only once");
    const auto values = dut_["values_o"].as<Quad>();
    for (const unsigned lane : SetBits(result.lanes)) {
      for (unsigned word = 0; word < d.width; ++word) {
        check_equal(values[word][lane], awaited.values[word][lane], "a loaded word", lane);
      }
    }
    awaited.unwritten &= ~result.lanes;
    awaited.written_at = dut_.cycle();
    locks_granted = result.predicate;
  }

  // Issue, collection, the queue, the pass and the release itself take 8 cycles of a latency.
  void take_releases() {
    const std::array latencies{config_.shared_latency, config_.l1_latency,
                               config_.readonly_latency};
    for (unsigned port = 0; port < latencies.size(); ++port) {
      const auto release = dut_["release_o"][port].as<Release>();
      const Destination& d = release.tag.destination;
      if (!release.valid || (d.width == 0 && !d.fence)) continue;
      check(awaited_.contains(release.tag.pc), "an instruction is released only once");
      const Awaited awaited = awaited_.extract(release.tag.pc).mapped();
      check_equal(awaited.unwritten, 0, "the mask of lanes still unwritten at release");
      if (awaited.written_at != 0) {
        check_equal(dut_.cycle() - awaited.written_at + 8, latencies[port], "the latency");
      }
      release_port = port;
    }
  }

  Dut& dut_;
  Config config_;
  Memory truth_, shared_;
  unsigned shared_base_ = 0, count_ = 0;
  std::map<unsigned, Awaited> awaited_;
};

Instruction load(Opcode opcode, Cache cache = Cache::CA) {
  return {.opcode = opcode, .d = 0, .modifiers = Modifiers().choose(cache)};
}

// Runs one instruction to its end. It must make `count` passes of that kind.
void expect_passes(Bench& bench, const Instruction& in, const LaneAddresses& addresses, Event event,
                   unsigned count = 1) {
  bench.events.clear();
  bench.run(in, addresses);
  bench.drain();
  check_equal(bench.events[event], count, "the number of passes of the expected kind");
}

SMX_CASE(which_loads_are_cached_and_for_how_long) {
  Bench bench(dut);
  const LaneAddresses line = strided(kGlobal, 4), word = strided(0, 0);
  Config config;
  bench.start_grid(config);
  expect_passes(bench, load(Ldg), line, Event::UncachedLoad);
  expect_passes(bench, load(Ldg, Cache::NC), line, Event::ReadOnlyMiss);
  expect_passes(bench, load(Ldg, Cache::NC), line, Event::ReadOnlyHit);
  check_equal(bench.release_port, 2, "the release port of a read-only hit");
  expect_passes(bench, load(Ldl), word, Event::L1Miss);
  expect_passes(bench, {.opcode = Stl}, word, Event::LocalStore);

  config.l1_global = true;
  bench.start_grid(config);
  expect_passes(bench, load(Ldg, Cache::NC), line, Event::ReadOnlyMiss);
  expect_passes(bench, load(Ldg, Cache::CG), line, Event::UncachedLoad);
  expect_passes(bench, {.opcode = Ldg}, line, Event::UncachedLoad);  // Into RZ.
  expect_passes(bench, load(Ldg), line, Event::L1Miss);
  expect_passes(bench, load(Ldg), line, Event::L1Hit);
  check_equal(bench.release_port, 1, "the release port of an L1 hit");
  bench.write_from_outside(kGlobal);
  expect_passes(bench, {.opcode = Membar}, line, Event::Fence);
  expect_passes(bench, load(Ldg), line, Event::L1Miss);
  expect_passes(bench, load(Ldl), word, Event::L1Hit);  // It is dirty, and so has stayed.
  bench.flush();
  expect_passes(bench, load(Ldl), word, Event::L1Miss);

  config.data_caches = false;
  bench.start_grid(config);
  expect_passes(bench, load(Ldl), word, Event::UncachedLoad);
}

SMX_CASE(the_caches_have_their_sizes) {
  Bench bench(dut);
  Config config;
  config.l1_global = true;
  for (const auto& [cache, shared_kb, ways] : {std::tuple{Cache::CA, 48, 4},
                                               {Cache::CA, 16, 12},
                                               {Cache::CA, 32, 8},
                                               {Cache::NC, 48, 12}}) {
    bench.start_grid(config, shared_kb);
    const auto hits_of_lines = [&, cache = cache](LaneMask lines) {
      bench.events.clear();
      bench.run(load(Ldg, cache), strided(kGlobal, 4096), lines);
      bench.drain();
      return bench.events[Event::L1Hit] + bench.events[Event::ReadOnlyHit];
    };
    hits_of_lines(bit(ways) - 1);
    check_equal(hits_of_lines(bit(ways) - 1), ways, "the hits in a full set");
    hits_of_lines(bit(ways));
    check_equal(hits_of_lines(1), 0, "the hits on the first line, after one more");
  }
}

SMX_CASE(shared_conflicts_and_locks) {
  Bench bench(dut);
  bench.start_grid(Config());
  expect_passes(bench, load(Lds), strided(0, 32), Event::SharedConflict, 3);
  check_equal(bench.replay_cycles, 33 + 13 + 13, "the cost of three replays");
  check_equal(bench.release_port, 0, "the release port of a shared load");
  expect_passes(bench, load(Lds), strided(0, 12), Event::SharedConflict, 0);

  for (const LaneMask granted : {1, 0}) {
    expect_passes(bench, load(LdsLock), strided(8, 0), Event::Shared);
    check_equal(bench.locks_granted, granted, "the lanes that get a lock");
    check_equal(bench.replay_cycles, 33, "the cost of losing a lock");
    dut["lock_holders_o"].expect(std::array<uint32_t, 4>{0, bit(2)});
  }
  bench.run({.opcode = StsUnlock}, strided(8, 0), 1);
  dut["lock_holders_o"].expect(std::array<uint32_t, 4>{});
  bench.start_grid(Config(), 48, true);
  expect_passes(bench, load(Lds), strided(0, 12), Event::SharedConflict, 1);
}

// Addresses crowd into two sets of the caches, so that lines are often replaced.
LaneAddresses any_addresses(const Instruction& in) {
  const OpcodeInfo& row = info(in.opcode);
  const unsigned bytes = std::max(access_bytes(in), 1U);
  const bool read_only = row.has(Modifier::Cache) && in.modifiers.get<Cache>() == Cache::NC;
  const auto any_address = [&]() -> uint64_t {
    if (row.space == Space::Local) return 128 * below(16) + below(8) / bytes * bytes;
    if (row.space != Space::Global) return below(kSharedBytes / 2) / bytes * bytes;
    return (read_only ? kReadOnly : kGlobal) + 4096 * below(18) + below(256) / bytes * bytes;
  };
  LaneAddresses addresses =
      strided(any_address(), row.space == Space::Local ? 0 : bytes * below(3));
  for (unsigned strays = one_of({0, 0, 2, 12}); strays > 0; --strays)
    addresses[below(kWarpSize)] = any_address();
  return addresses;
}

SMX_CASE(random_accesses_in_grids_with_random_settings) {
  Bench bench(dut);
  for (unsigned grid = 0; grid < 6; ++grid) {
    Config config;
    config.l1_global = grid % 3 != 0;
    config.strict_coalescing = grid == 3;
    config.mrpb_entries = std::array{0, 8, 0, 1, 0, 32}[grid];
    config.l1_bypass = grid != 1 && grid != 4;
    bench.policy_meddles = grid == 2 || grid == 5;
    config.shared_row_shift = one_of({6, 7, 8, 8});
    config.shared_latency = 9 + below(120);
    config.l1_latency = 9 + below(120);
    bench.chip.slowness = grid == 5 ? 8 : 2;
    for (unsigned line = 0; line < 18; ++line) bench.write_from_outside(kReadOnly + 4096 * line);
    bench.start_grid(config, one_of({16, 32, 48, 48}), one_in(2));
    for (unsigned count = 0; count < 200; ++count) {
      const Opcode opcode =
          one_in(2) ? std::array{Ldg, Ldl, Stl}[below(3)] : any_opcode(Unit::Memory);
      const Action action = info(opcode).action;
      if (action == Action::LoadLock || action == Action::StoreUnlock) continue;
      const Instruction in = any_instruction(opcode);
      bench.warp = below(4);
      bench.run(in, any_addresses(in), one_in(20) ? 0 : any_mask());
    }
    bench.flush();
  }
}

}  // namespace smx::tb::load_store_unit
