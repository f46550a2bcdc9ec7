// The tags of L1, against 32 lists of lines that are each replaced in turn.
#include "cpp_tb/units/harness/types.h"

namespace smx::tb::cache_tags {

constexpr unsigned kSets = 32;
enum Update { kKeep, kReserve, kJoin, kDirty, kClean, kDrop };

struct Lookup {
  Field hit{1, "hit"}, pending{1, "pending"}, victim_dirty{1, "victim_dirty"};
  LineIndex index;
  Field last_miss{7, "last_miss"}, victim_line{57, "victim_line"};
  Field victim_valid{1, "victim_valid"}, owner{7, "owner"};
};

struct Line {
  uint64_t address = 0;
  bool valid = false, pending = false, dirty = false;
  unsigned last_miss = 0, owner = 0;
};

void clear(Dut& dut, unsigned ways) {
  for (const char* input : {"lookup_i", "flush_i", "update_i", "fill_i", "drop_clean_i"})
    dut[input] = 0;
  dut["ways_i"] = ways;
  dut["clear_i"] = true;
  dut.tick();
  dut["clear_i"] = false;
}

Lookup look_up(Dut& dut, uint64_t line) {
  dut["lookup_i"] = true;
  dut["line_i"] = line;
  dut["update_i"] = kKeep;
  return dut["lookup_o"].as<Lookup>();
}

SMX_CASE(a_fifth_line_replaces_the_first_of_four) {
  clear(dut, 4);
  for (unsigned n = 0; n < 5; ++n, dut.tick()) {
    const Lookup lookup = look_up(dut, kSets * n);
    dut["update_i"] = kReserve;
    dut.tick();
    dut["update_i"] = kKeep;
    dut["fill_i"] = true;
    dut["fill_line_i"] = lookup.index;
    dut.tick();
    dut["fill_i"] = false;
  }
  for (unsigned n = 0; n < 5; ++n) check_equal(look_up(dut, kSets * n).hit, n != 0, "hit");
}

// Updates are those that the load/store unit could make.
void run_randomly(Dut& dut, unsigned ways) {
  std::vector<Line> lines(ways * kSets);  // Way 0's sets come first.
  std::array<unsigned, kSets> reservations{};
  const std::array sets{0U, 31U, below(kSets)};
  clear(dut, ways);
  for (unsigned cycle = 0; cycle < 2500; ++cycle, dut.tick()) {
    const unsigned set = sets[below(3)];
    const uint64_t address = (uint64_t{kSets} << below(ways + 2) * 51 / (ways + 1)) + set;
    const bool flushes = one_in(40);
    unsigned at = reservations[set] % ways * kSets + set;
    bool hit = false;
    for (unsigned index = lines.size(); index-- > 0;) {
      const bool matches = !flushes && lines[index].valid && lines[index].address == address;
      if (matches || (flushes && lines[index].dirty)) at = index;
      hit |= matches;
    }
    Line& line = lines[at];

    dut["flush_i"] = flushes;
    const Lookup lookup = look_up(dut, address);
    dut["lookup_i"] = !flushes;
    check_equal(lookup.hit, hit, "hit");
    check_equal(lookup.index.way * kSets + lookup.index.set, at, "index");
    check_equal(lookup.pending, line.pending, "pending");
    check_equal(lookup.victim_dirty, !hit && line.dirty, "victim_dirty");
    check_equal(lookup.victim_valid, !hit && line.valid, "victim_valid");
    if (lookup.victim_valid) check_equal(lookup.victim_line, line.address, "victim_line");
    if (line.valid) check_equal(lookup.owner, line.owner, "owner");
    if (hit && line.pending) check_equal(lookup.last_miss, line.last_miss, "last_miss");

    Update update = line.dirty ? kClean : line.pending || flushes ? kKeep : kReserve;
    if (hit) update = one_in(8) ? kDrop : line.pending ? kJoin : one_in(4) ? kDirty : kKeep;
    const unsigned miss = below(128), filled = below(ways) * kSets + sets[below(3)];
    const bool fills = lines[filled].pending && filled != at, drops_clean = one_in(100);
    dut["update_i"] = update;
    const unsigned owner = below(128);
    dut["miss_i"] = miss;
    dut["owner_i"] = owner;
    dut["fill_i"] = fills;
    dut["fill_line_i"] = filled;
    dut["drop_clean_i"] = drops_clean;

    if (update == kReserve) ++reservations[set];
    if (update == kReserve) line = {address, true, true, false, miss, owner};
    if (update == kJoin) line.last_miss = miss;
    if (update == kDirty || update == kClean || update == kDrop) line.dirty = update == kDirty;
    if (update == kDrop) line.valid = false;
    if (fills) lines[filled].pending = false;
    for (Line& one : lines) one.valid &= !drops_clean || one.dirty;
  }
}

SMX_CASE(random_lookups_at_each_size) {
  for (const unsigned ways : {4, 12, 8}) run_randomly(dut, ways);
}

}  // namespace smx::tb::cache_tags
