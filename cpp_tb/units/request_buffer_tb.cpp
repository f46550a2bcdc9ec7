// The request buffer, against a deque for each warp.
#include <optional>

#include "cpp_tb/units/harness/types.h"

namespace smx::tb::request_buffer {

struct Buffered {
  Field line{57, "line"}, sectors{4, "sectors"}, remaining{32, "remaining"};
  Load load;
};

void push(Dut& dut, unsigned slot, const Buffered& request) {
  dut["slot_i"] = slot;
  dut["line_i"] = request.line.value;
  dut["request_i"] = request;
  dut["push_i"] = true;
}

SMX_CASE(after_a_batch_it_takes_nothing_until_it_is_empty) {
  dut["entries_i"] = 8;
  for (unsigned taken = 0; taken < 512; ++taken, dut.tick()) {
    push(dut, taken == 0 ? 63 : 0, Buffered());
    dut["has_room_o"].expect(true);
    dut["pop_i"] = taken > 1;
  }
  dut["push_i"] = false;
  dut["pop_i"] = true;
  for (unsigned left = 2; left > 0; --left, dut.tick()) dut["has_room_o"].expect(false);
  dut["pop_i"] = false;
  dut["has_room_o"].expect(true);
}

SMX_CASE(random_requests) {
  std::map<unsigned, std::deque<Buffered>> queues;  // Those that are not empty.
  std::map<unsigned, unsigned> leaders;
  std::set<uint64_t> hashes;
  const auto hash = [](uint64_t line) { return (line ^ line >> 10) % 1024; };
  unsigned entries = 0;
  for (; dut.cycle() < 3000; dut.tick()) {
    if (queues.empty()) {
      dut["entries_i"] = entries = one_of({1, 3, 8, 32});
      hashes.clear();
    }
    const unsigned slot = one_of({0, 31, 32, 63, 63, 63, below(64)});
    const bool filling = dut.cycle() % 500 < 150, flushes = one_in(4);
    auto request = any<Buffered>();
    if (one_in(3)) request.load.lanes = request.remaining;
    const bool room = !queues.contains(slot) || queues[slot].size() < entries;
    push(dut, slot, request);
    dut["flush_i"] = flushes;
    dut["has_room_o"].expect(room);
    dut["holds_warp_o"].expect(queues.contains(slot));
    dut["may_hold_line_o"].expect(hashes.contains(hash(request.line)));
    dut["valid_o"].expect(!queues.empty());

    const bool pushes = room && (filling || one_in(4));
    const bool pops = !queues.empty() && (!filling || one_in(6)), misses = one_in(3);
    const unsigned miss = below(128);
    dut["push_i"] = pushes;
    dut["pop_i"] = pops;
    dut["missed_i"] = misses;
    dut["miss_i"] = miss;
    if (!queues.empty()) {
      const unsigned front = flushes && queues.contains(slot) ? slot : queues.begin()->first;
      const Buffered next = queues[front].front();
      dut["request_o"].expect(next);
      dut["has_leader_o"].expect(leaders.contains(front));
      if (leaders.contains(front)) dut["leader_o"].expect(leaders[front]);
      if (pops && misses) leaders.try_emplace(front, miss);
      if (pops && next.load.lanes == next.remaining) leaders.erase(front);
      if (pops) queues[front].pop_front();
      if (queues[front].empty()) queues.erase(front);
    }
    if (pushes) {
      queues[slot].push_back(request);
      hashes.insert(hash(request.line));
    }
  }
}

}  // namespace smx::tb::request_buffer
