// Barriers, and the operations in which a warp's lanes take part together.
#include "arch/lanes.h"
#include "toolchain/lowering/access.h"

namespace smx::ptx {
namespace {

// Each of these follows a WARPSYNC of its own, which `plan_convergence` removes where it can.
Operation& add_synchronized(Builder& b, Operation operation, Word mask) {
  b.add(make_operation(Opcode::WarpSync, {}, mask));
  operation.ordered = true;
  return b.add(operation);
}

Number synchronized_ballot(Builder& b, Word condition, Word mask) {
  Operation vote = make_operation(Opcode::Vote);
  vote.in[kP] = condition;
  return b.logic(Logic::AND, add_synchronized(b, vote, mask).result(), mask);
}

// Without .sync, as in PTX for Kepler, a shuffle or vote is among the lanes that happen to be
// active.
void lower_shuffle(Site& s) {
  const bool synchronizes = s.take(".sync");
  const auto mode = static_cast<Shuffle>(s.need_choice({".idx", ".up", ".down", ".bfly"}));
  const Type type = s.type("b", 32, 32);
  const Operation shuffle =
      make_operation(Opcode::Shfl, with(mode), s.word(1), s.word(2), s.word(3));
  const Operation& added =
      synchronizes ? add_synchronized(s.b, shuffle, s.word(4)) : s.b.add(shuffle);
  s.write_pair(type, added.result(), value_word(added.out[kPd]));
}

void lower_vote(Site& s) {
  Builder& b = s.b;
  const Word condition = s.predicate(1);
  const Word mask = s.take(".sync") ? s.word(2) : Word{};
  const auto ballot = [&](Word holds) {
    return mask.present() ? synchronized_ballot(b, holds, mask) : b.ballot(holds);
  };
  if (s.take(".ballot")) return s.write(s.type("b", 32, 32), ballot(condition));
  const auto any = [&](Word holds) { return b.compare(IntCompare::NE, ballot(holds), imm(0)); };
  const Type type = s.type("p");
  const auto vote = static_cast<Vote>(s.need_choice({".all", ".any", ".uni"}));
  const Word first = any(vote == Vote::ANY ? condition : !condition);
  if (vote == Vote::UNI) return s.write(type, b.combine(Logic::XOR, first, any(condition)));
  s.write(type, first.inverted_if(vote == Vote::ALL));
}

void lower_active_mask(Site& s) { s.write(s.type("b", 32, 32), s.b.ballot(kTrue)); }

Word value_of_lane(Builder& b, Word value, Word lane, Word mask) {
  const Operation shuffle = make_operation(Opcode::Shfl, {}, value, lane, imm(kWarpSize - 1));
  return add_synchronized(b, shuffle, mask).result().low;
}

// Each round takes in the value of one more lane.
void lower_warp_reduction(Site& s) {
  Builder& b = s.b;
  s.need(".sync");
  const Type type = s.type("bus", 32, 32);
  const Atomic operation = need_atomic(s, type);
  const Word value = s.word(1);
  const Word mask = s.word(2);
  const Number remaining = b.variable_like(synchronized_ballot(b, kTrue, mask));
  const auto next_value = [&] {
    const Word lane = b.word(Opcode::Flo, with(Unsigned), remaining);
    b.assign(remaining, b.logic(Logic::XOR, remaining, b.shift_left(imm(1), lane)));
    return value_of_lane(b, value, lane, mask);
  };
  const Number total = b.variable_like(next_value());
  b.repeat_while([&] { return b.compare(IntCompare::NE, remaining, imm(0)); },
                 [&] {
                   b.assign(total, updated(b, {operation, next_value()}, total));
                 });
  s.write(type, total);
}

// Each round, one of the lanes that remain announces its value, and those that share it drop out.
void lower_match(Site& s) {
  Builder& b = s.b;
  s.need(".sync");
  const bool all = s.need_choice({".any", ".all"}) == 1;
  const Number value = s.read(1, s.type("b", 32));
  const Word mask = s.word(2);
  const Number members = synchronized_ballot(b, kTrue, mask);
  const Number remaining = b.variable_like(members);
  const Number peers = b.variable_like(imm(0));
  b.repeat([&] {
    const Word leader = b.word(Opcode::Flo, with(Unsigned), remaining);
    const auto announce = [&](Word word) { return value_of_lane(b, word, leader, mask); };
    const Number announced{announce(value.low), value.is_wide() ? announce(value.high) : Word{}};
    const Word same = b.compare(IntCompare::EQ, value, announced);
    const Number group = synchronized_ballot(b, same, mask);
    b.assign(peers, b.select(same, group, peers));
    b.assign(remaining, b.logic(Logic::XOR, remaining, group));
    return b.compare(IntCompare::NE, remaining, imm(0));
  });
  if (!all) return s.write(kU32, peers);
  const Word unanimous = b.compare(IntCompare::EQ, peers, members);
  s.write_pair(kU32, b.select(unanimous, members, imm(0)), unanimous);
}

// The machine's barrier carries no data, so the result goes through a word of shared memory.
void lower_barrier_reduction(Site& s, const Operation& barrier, Word condition) {
  Builder& b = s.b;
  const unsigned kind = s.need_choice({".popc", ".or", ".and"});
  const Word id = barrier.in[kB];
  const Word scratch = s.context.reduction_scratch(id.is_immediate() ? id.bits + 1 : kBarriers);
  const Word address = b.sum(b.shift_left(id, imm(2)), scratch).low;
  b.add(make_operation(Opcode::Sts, {}, address, imm(0)));
  b.add(barrier);
  if (kind == 0) {
    const Word count = b.word(Opcode::Popc, {}, b.ballot(condition));
    const Word leader = b.word(Opcode::Flo, with(Unsigned), b.ballot(kTrue));
    b.when(b.compare(IntCompare::EQ, leader, b.special(SpecialRegister::Lane)), [&] {
      b.update_shared(address, false, [&](Number total) { return b.sum(total, count); });
    });
  } else {
    Operation mark = make_operation(Opcode::Sts, {}, address, imm(1));
    mark.in[kGuard] = condition.inverted_if(kind == 2);
    b.add(mark);
  }
  b.add(barrier);
  const Word total = b.word(Opcode::Lds, {}, address);
  b.add(barrier);
  if (kind == 0) return s.write(s.type("u", 32, 32), total);
  s.write(s.type("p"), b.compare(kind == 1 ? IntCompare::NE : IntCompare::EQ, total, imm(0)));
}

void lower_barrier(Site& s) {
  if (s.is("bar") && s.take(".warp")) {
    s.need(".sync");
    s.b.add(make_operation(Opcode::WarpSync, {}, s.word(0)));
    return;
  }
  s.take(".cta");
  const unsigned kind = s.need_choice({".sync", ".arrive", ".red"});
  const bool arrives = kind == 1;
  const size_t first = kind == 2 ? 1 : 0;
  const bool counted = arrives || s.argument_count() > 2 * first + 1;
  const Word id = s.word(first);
  const Word threads = counted ? s.word(first + 1) : imm(0);
  if (id.is_immediate() && id.bits >= kBarriers) s.fail("barriers are numbered 0 to 15");
  if (threads.is_immediate() && threads.bits % kWarpSize != 0) {
    s.fail("the thread count must be a multiple of 32");
  }
  Operation barrier = make_operation(Opcode::Bar, only_if(arrives, Modifier::Arrive), threads, id);
  barrier.aligned = s.is("bar") || s.take(".aligned");
  if (kind == 2) return lower_barrier_reduction(s, barrier, s.predicate(counted ? 3 : 2));
  s.b.add(barrier);
}

}  // namespace

void add_warp_handlers(Handlers& handlers) {
  handlers.insert({{"shfl", lower_shuffle},
                   {"vote", lower_vote},
                   {"activemask", lower_active_mask},
                   {"match", lower_match},
                   {"redux", lower_warp_reduction},
                   {"bar", lower_barrier},
                   {"barrier", lower_barrier}});
}

}  // namespace smx::ptx
