// Loads, stores, atomics, fences and address conversions.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "toolchain/lowering/packing.h"
#include "toolchain/lowering/reals.h"
#include "toolchain/lowering/site.h"

namespace smx::ptx {
namespace {

using Kind = Declaration::Kind;
using StateSpace = std::optional<Kind>;  // Nothing is the generic space.

StateSpace take_space(Site& s) {
  if (s.take(".global")) return Kind::Global;
  if (s.take_choice({".shared", ".shared::cta"})) return Kind::Shared;
  if (s.take(".local")) return Kind::Local;
  if (s.take(".const")) return Kind::Constant;
  if (s.take_choice({".param", ".param::entry", ".param::func"})) return Kind::Parameter;
  return std::nullopt;
}

struct Address {
  Space space = Space::None;  // None is generic.
  Number base;
  int32_t offset = 0;
  uint8_t bank = 0;
};

// The generic address of one in `space`.
Number to_generic(Site& s, Number address, Kind space) {
  switch (space) {
    case Kind::Shared:
      return {address.low, imm(kSharedWindow)};
    case Kind::Local:
      return {address.low, imm(kLocalWindow)};
    case Kind::Constant:
      return s.b.sum(address, imm64(s.context.constant_bank_address()));
    case Kind::Parameter:
      return {s.b.sum(address.low, imm(s.context.local_parameter_bank())).low, imm(kLocalWindow)};
    default:
      return address;
  }
}

const Argument& address_argument(Site& s, size_t index) {
  const Argument& brackets = s.argument(index);
  if (brackets.kind != Argument::Kind::Address || brackets.items.size() != 1) {
    s.fail("it needs an address in brackets");
  }
  return brackets.items[0];
}

Address read_address(Site& s, Argument place, StateSpace space) {
  const Symbol* symbol = s.context.find(place.name);
  if (symbol != nullptr && !symbol->is(Kind::Register)) {
    if (space && !symbol->is(*space)) s.fail(fmt::format("'{}' is in another space", place.name));
    space = symbol->declaration->kind;
  }
  Address address;
  if (space == Kind::Global) address.space = Space::Global;
  if (space == Kind::Shared) address.space = Space::Shared;
  if (space == Kind::Local || space == Kind::Parameter) address.space = Space::Local;
  if (space == Kind::Constant || (space == Kind::Parameter && s.context.in_kernel())) {
    address.space = Space::Constant;
    address.bank = space == Kind::Constant ? kUserBank : kLaunchBank;
  }
  // A generic base may lie outside the window that the sum is in. The bound leaves room for the
  // later parts of an access that is split.
  const auto offset = static_cast<int64_t>(place.literal.bits);
  if (space && place.kind == Argument::Kind::Name && fits_immediate(offset) &&
      fits_immediate(offset + 32)) {
    address.offset = static_cast<int32_t>(offset);
    place.literal.bits = 0;
  }
  address.base = s.read(place, !space || space == Kind::Global ? kU64 : kU32);
  return address;
}

Word in_window(Builder& b, Number address, uint32_t window) {
  Operation test = make_operation(Opcode::Isetp, with(IntCompare::EQ), address.high, imm(window));
  test.tests_window = true;
  return value_word(b.add(test).out[kPd]);
}

// What .volatile, .relaxed, .acquire, .release and their scope ask for.
struct Ordering {
  bool strong = false;
  bool acquires = false;
  bool releases = false;
  bool beyond_block = true;

  explicit Ordering(Site& s) {
    const bool both = (!s.is("ld") && !s.is("st")) && s.take(".acq_rel");
    acquires = both || (!s.is("st") && s.take(".acquire"));
    releases = both || (!s.is("ld") && s.take(".release"));
    strong = acquires || releases || s.take_choice({".relaxed", ".volatile"});
    if (!strong) s.take(".weak");
    beyond_block = s.take_choice({".cta", ".gpu", ".sys"}) != 0U;
  }

  // An SM's memory pipeline is in order, so within a block a fence only holds back the scheduler.
  void fence(Builder& b, bool wanted) const {
    if (!wanted) return;
    Operation fence = make_operation(beyond_block ? Opcode::Membar : Opcode::Nop);
    fence.ordered = true;
    b.add(fence);
  }
};

// A load, or a store of `data`.
struct Transfer {
  bool is_store = false;
  unsigned bytes = 0;
  bool is_signed = false;
  bool strong = false;
  Cache cache = Cache::CA;
  std::vector<Word> data;
};

Subword subword_of(const Transfer& transfer) {
  const bool extends = transfer.is_signed && !transfer.is_store;
  if (transfer.bytes == 1) return extends ? Subword::S8 : Subword::U8;
  if (transfer.bytes == 2) return extends ? Subword::S16 : Subword::U16;
  return Subword::B32;
}

// Returns the words that were loaded.
std::vector<Word> transfer_in(Builder& b, Address address, const Transfer& transfer, Word guard) {
  const unsigned words = (transfer.bytes + 3) / 4;
  const Opcode opcode =
      widest_access(address.space, transfer.is_store ? Action::Store : Action::Load, words);
  const OpcodeInfo& row = info(opcode);
  const unsigned step = std::max(row.d_width(), row.c_width());
  std::vector<Word> loaded;
  for (unsigned first = 0; first < words; first += step) {
    Operation part = make_operation(opcode, with(subword_of(transfer)),
                                    row.a_width() == 2 ? address.base : address.base.low);
    if (row.has(Modifier::Cache)) part.modifiers.choose(transfer.cache);
    if (transfer.is_store) std::copy_n(&transfer.data[first], step, &part.in[kC]);
    part.immediate = address.offset + static_cast<int32_t>(4 * first);
    part.bank = address.bank;
    part.in[kGuard] = guard;
    part.ordered = transfer.strong;
    part.polls = transfer.strong && !transfer.is_store;
    const Operation& added = b.add(part);
    for (unsigned i = 0; i < row.d_width(); ++i) loaded.push_back(value_word(added.out[i]));
  }
  return loaded;
}

// A generic access is one guarded access in each space. Most are later found to need only one.
std::vector<Word> transfer_at(Builder& b, const Address& address, const Transfer& transfer) {
  if (address.space != Space::None) return transfer_in(b, address, transfer, {});
  const Word shared = in_window(b, address.base, kSharedWindow);
  const Word local = in_window(b, address.base, kLocalWindow);
  const Word global = !b.combine(Logic::OR, shared, local);
  std::vector<Word> words = transfer_in(b, {Space::Global, address.base}, transfer, global);
  for (const auto& [space, guard] : {std::pair{Space::Shared, shared}, {Space::Local, local}}) {
    const std::vector<Word> others = transfer_in(b, {space, address.base}, transfer, guard);
    for (size_t i = 0; i < words.size(); ++i) words[i] = b.select(guard, others[i], words[i]).low;
  }
  return words;
}

// The parameters of a call are variables, and not memory.
std::vector<Word> transfer_parameter(Site& s, const Symbol& parameter, uint64_t offset,
                                     const Transfer& transfer) {
  if (offset % std::min(transfer.bytes, 4U) != 0 || offset >= parameter.declaration->bytes ||
      transfer.bytes > 4 * parameter.words() - offset) {
    s.fail(fmt::format("it is misaligned or outside '{}'", parameter.declaration->name));
  }
  const unsigned position = offset % 4 * 8;
  std::vector<Word> loaded;
  for (unsigned i = 0; 4 * i < transfer.bytes; ++i) {
    const Word variable = parameter.word(offset / 4 + i);
    if (!transfer.is_store) {
      loaded.push_back(s.b.shift_right(variable, imm(position), false).low);
    } else if (transfer.bytes >= 4) {
      s.b.assign(variable, transfer.data[i]);
    } else {
      const Word field = imm(8 * transfer.bytes << 8 | position);
      s.b.assign(variable, s.b.word(Opcode::Bfi, {}, transfer.data[i], field, variable));
    }
  }
  return loaded;
}

// Hints about eviction and prefetching change no result, and Kepler has nothing to apply them to.
void take_hints(Site& s) {
  s.take_choice({".L1::evict_normal", ".L1::evict_unchanged", ".L1::evict_first", ".L1::evict_last",
                 ".L1::no_allocate"});
  if (s.is("ld")) s.take_choice({".L2::64B", ".L2::128B", ".L2::256B"});
  s.is("ld") ? s.take_choice({".ca", ".cs", ".lu"}) : s.take_choice({".wb", ".cg", ".cs", ".wt"});
}

void lower_transfer(Site& s) {
  const StateSpace space = take_space(s);
  const Ordering ordering(s);
  const Type type = s.type("busf", 8);
  const unsigned count = s.take(".v2") ? 2 : s.take(".v4") ? 4 : 1;
  Transfer transfer;
  transfer.is_store = s.is("st");
  transfer.bytes = count * type.bits / 8;
  transfer.is_signed = type.is_signed();
  transfer.strong = ordering.strong || (!transfer.is_store && s.take(".cv"));
  if (!transfer.is_store && (s.take(".cg") || transfer.strong)) transfer.cache = Cache::CG;
  if (s.is("ldu") || (s.is("ld") && !transfer.strong && s.take(".nc"))) transfer.cache = Cache::NC;
  take_hints(s);

  const Argument& value = s.argument(transfer.is_store ? 1 : 0);
  const auto items =
      value.kind == Argument::Kind::List ? std::span(value.items) : std::span(&value, 1);
  if (items.size() != count) s.fail(fmt::format("it needs {} value operands", count));
  if (transfer.is_store) transfer.data = pack(s, items, type);

  const Argument& place = address_argument(s, transfer.is_store ? 0 : 1);
  const Symbol* symbol = space == Kind::Parameter ? s.context.find(place.name) : nullptr;
  std::vector<Word> loaded;
  if (symbol != nullptr && symbol->is(Kind::Parameter) && symbol->place == kNone) {
    loaded = transfer_parameter(s, *symbol, place.literal.bits, transfer);
  } else {
    const Address address = read_address(s, place, space);
    if (transfer.is_store && address.space == Space::Constant) s.fail("that memory is read-only");
    ordering.fence(s.b, ordering.releases);
    loaded = transfer_at(s.b, address, transfer);
    ordering.fence(s.b, ordering.acquires);
  }
  if (!transfer.is_store) unpack(s, items, type, loaded);
}

// An atomic operation. With `expected`, it is a compare-and-swap.
struct Update {
  Atomic operation = Atomic::EXCH;
  Number operand;
  Number expected;

  bool swaps() const { return expected.low.present(); }
};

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

void lower_atomic(Site& s) {
  const size_t first = s.is("atom") ? 1 : 0;
  const StateSpace space = take_space(s);
  const Ordering ordering(s);
  const Type type = s.type("busf", 32);
  const Address address = read_address(s, address_argument(s, first), space);
  if (address.space == Space::Local || address.space == Space::Constant) {
    s.fail("atomics need global or shared memory");
  }
  Update update;
  update.operand = s.read(first + 1, type);
  if (s.is("atom") && s.take(".cas")) {
    update.expected = std::exchange(update.operand, s.read(first + 2, type));
  } else {
    update.operation = need_atomic(s, type);
  }
  Builder& b = s.b;
  const Number old = b.variable_like(sized_imm(type.is_wide(), 0));
  ordering.fence(b, ordering.releases);
  if (address.space == Space::None) {
    b.either(
        in_window(b, address.base, kSharedWindow),
        [&] {
          b.assign(old, update_in(b, {Space::Shared, address.base}, update));
        },
        [&] {
          b.assign(old, update_in(b, {Space::Global, address.base}, update));
        });
  } else {
    b.assign(old, update_in(b, address, update));
  }
  ordering.fence(b, ordering.acquires);
  if (s.is("atom")) s.write(type, old);
}

void lower_fence(Site& s) {
  const bool sequential = s.take(s.is("membar") ? ".gl" : ".sc");
  const Ordering ordering(s);
  if (sequential && ordering.strong) s.fail("its modifiers contradict each other");
  ordering.fence(s.b, true);
}

Kind need_space(Site& s) {
  const StateSpace space = take_space(s);
  if (!space) s.fail("its state space is missing or not supported");
  return *space;
}

void lower_convert_address(Site& s) {
  const Kind space = need_space(s);
  const Type type = s.type("u", 64);
  const Number address = s.read(1, type);
  if (!s.take(".to")) return s.write(type, to_generic(s, address, space));
  if (space == Kind::Global) return s.write(type, address);
  const Word start = to_generic(s, imm64(0), space).low;
  s.write(type, {s.b.difference(address.low, start).low, imm(0)});
}

void lower_space_test(Site& s) {
  Builder& b = s.b;
  const Kind space = need_space(s);
  if (space == Kind::Parameter) s.fail("the test for .param is not supported");
  const Number address = s.read(1, kU64);
  const Word shared = in_window(b, address, kSharedWindow);
  const Word local = in_window(b, address, kLocalWindow);
  Word constant = kFalse;
  if (s.context.module.constant_bytes != 0) {
    const Number offset = b.difference(address, imm64(s.context.constant_bank_address()));
    constant = b.compare(IntCompare::LT, offset, imm64(s.context.module.constant_bytes));
  }
  const Word global = !b.combine(Logic::OR, b.combine(Logic::OR, shared, local), constant);
  s.write(kPredicate, space == Kind::Shared     ? shared
                      : space == Kind::Local    ? local
                      : space == Kind::Constant ? constant
                                                : global);
}

}  // namespace

void add_memory_handlers(Handlers& handlers) {
  for (const char* name : {"ld", "ldu", "st"}) handlers[name] = lower_transfer;
  for (const char* name : {"atom", "red"}) handlers[name] = lower_atomic;
  for (const char* name : {"membar", "fence"}) handlers[name] = lower_fence;
  handlers.insert({{"cvta", lower_convert_address}, {"isspacep", lower_space_test}});
}

}  // namespace smx::ptx
