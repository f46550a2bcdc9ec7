// atom and red. Shared memory, and types that the machine lacks, need a loop that retries.
#include <utility>

#include "toolchain/lowering/access.h"
#include "toolchain/lowering/halves.h"
#include "toolchain/lowering/reals.h"

namespace smx::ptx {
namespace {

// Does the operation in global or shared memory, and returns the old value.
using Performer = std::function<Number(const Address&)>;

// Replaces a word with `change` of it, and returns the old one.
Number update_word(Builder& b, const Address& address,
                   const std::function<Number(Number)>& change) {
  if (address.space == Space::Shared) return b.update_shared(address.base.low, false, change);
  const Number old = b.variable_like(imm(0));  // A wrong guess only fetches the right one.
  b.repeat([&] {
    const Number seen = update_in(b, address, {.operand = change(old), .expected = old});
    const Word differs = b.compare(IntCompare::NE, seen, old);
    b.assign(old, seen);
    return differs;
  });
  return old;
}

// A 16-bit or packed operation on the word that holds its operand.
Performer half_action(Site& s, Type type, size_t operand) {
  const Word x = s.read(operand, type).low;
  Word swapped;
  if (s.is("atom") && type.kind == Type::Kind::Bits && type.bits == 16) {
    s.need(".cas");
    swapped = s.read(operand + 1, type).low;
  } else {
    s.need(".add");
    s.need(".noftz");
  }
  return [&b = s.b, type, x, swapped](Address address) -> Number {
    const Number place =
        b.sum(address.base, sized_imm(address.base.is_wide(), std::exchange(address.offset, 0)));
    if (type.bits == 32) {
      return update_word(b, {address.space, place}, [&](Number old) {
        const Word upper =
            add_halves(b, b.field(old.low, 16, 16, false), b.field(x, 16, 16, false));
        return b.with_field(add_halves(b, old.low, x), 16, 16, upper);
      });
    }
    address.base = {b.logic(Logic::AND, place.low, imm(~2U)).low, place.high};
    const Number field =
        b.emit(Opcode::Imad, {}, b.logic(Logic::AND, place.low, imm(2)), imm(8), imm(16 << 8));
    const auto own_half = [&](Number word) {
      return b.word(Opcode::Bfe, with(Unsigned), word, field);
    };
    return own_half(update_word(b, address, [&](Number old) {
      const Word half = own_half(old);
      const Number changed =
          swapped.present()
              ? updated(b, {.operand = swapped, .expected = b.extend(x, 16, false)}, half)
              : add_halves(b, half, x);
      return b.emit(Opcode::Bfi, {}, changed, field, old);
    }));
  };
}

Performer plain_action(Site& s, Type type, size_t operand) {
  Update update{.operand = s.read(operand, type)};
  if (s.is("atom") && s.take(".cas")) {
    update.expected = std::exchange(update.operand, s.read(operand + 1, type));
  } else {
    update.operation = need_atomic(s, type);
  }
  return [&b = s.b, update](const Address& address) { return update_in(b, address, update); };
}

void lower_atomic(Site& s) {
  Builder& b = s.b;
  const size_t first = s.is("atom") ? 1 : 0;
  const StateSpace space = take_space(s);
  const Ordering ordering(s);
  const bool is_pair = s.take(".f16x2");
  const Type type = is_pair                          ? kU32
                    : s.has(".f16") || s.has(".b16") ? s.type("bh")
                                                     : s.type("busf", 32);
  const Address address = read_address(s, address_argument(s, first), space);
  if (address.space == Space::Local || address.space == Space::Constant) {
    s.fail("atomics need global or shared memory");
  }
  const Performer action =
      (is_pair || type.bits == 16 ? half_action : plain_action)(s, type, first + 1);
  const Number old = b.variable_like(sized_imm(type.is_wide(), 0));
  ordering.fence(b, ordering.releases);
  if (address.space == Space::None) {
    b.either(
        in_window(b, address.base, kSharedWindow),
        [&] {
          b.assign(old, action({Space::Shared, address.base}));
        },
        [&] {
          b.assign(old, action({Space::Global, address.base}));
        });
  } else {
    b.assign(old, action(address));
  }
  ordering.fence(b, ordering.acquires);
  if (s.is("atom")) s.write(type, old);
}

}  // namespace

Number updated(Builder& b, const Update& update, Number old) {
  const Number x = update.operand;
  if (update.swaps()) return b.select(b.compare(IntCompare::EQ, old, update.expected), x, old);
  switch (update.operation) {
    case Atomic::ADD:
      return b.sum(old, x);
    case Atomic::MIN:
    case Atomic::MAX:
      return b.extreme(update.operation == Atomic::MAX, old, x, true);
    case Atomic::UMIN:
    case Atomic::UMAX:
      return b.extreme(update.operation == Atomic::UMAX, old, x, false);
    case Atomic::INC: {
      const Word wraps = b.compare(IntCompare::GE, old, x);
      return b.select(wraps, imm(0), b.sum(old, imm(1)));
    }
    case Atomic::DEC:  // Zero, less one, is the largest number.
      return b.extreme(false, b.difference(old, imm(1)), x, false);
    case Atomic::AND:
      return b.logic(Logic::AND, old, x);
    case Atomic::OR:
      return b.logic(Logic::OR, old, x);
    case Atomic::XOR:
      return b.logic(Logic::XOR, old, x);
    case Atomic::FADD:
      return Reals{b, x.is_wide()}.add(old, x);
    case Atomic::EXCH:
      break;
  }
  return x;
}

Number update_in(Builder& b, const Address& address, const Update& update) {
  const bool wide = update.operand.is_wide();
  if (address.space == Space::Shared) {
    return b.update_shared(b.sum(address.base.low, imm(address.offset)).low, wide,
                           [&](Number old) { return updated(b, update, old); });
  }
  Operation atomic = make_operation(wide ? Opcode::Atom64 : Opcode::Atom, with(update.operation),
                                    address.base, update.operand);
  if (update.swaps()) {
    atomic.opcode = wide ? Opcode::Cas64 : Opcode::Cas;
    atomic.modifiers = {};
    atomic.set_operand(kC + (wide ? 2 : 1), update.expected);
  }
  atomic.immediate = address.offset;
  atomic.polls = true;
  return b.add(atomic).result();
}

Atomic need_atomic(Site& s, Type type) {
  using enum Atomic;
  if (type.is_float()) {
    s.need(".add");
    return FADD;
  }
  if (s.take(".min")) return type.is_signed() ? MIN : UMIN;
  if (s.take(".max")) return type.is_signed() ? MAX : UMAX;
  if (type == kU32 && s.take(".inc")) return INC;
  if (type == kU32 && s.take(".dec")) return DEC;
  return std::array{ADD, AND, OR, XOR, EXCH}.at(
      s.need_choice({".add", ".and", ".or", ".xor", ".exch"}));
}

void add_atomic_handlers(Handlers& handlers) {
  for (const char* name : {"atom", "red"}) handlers[name] = lower_atomic;
}

}  // namespace smx::ptx
