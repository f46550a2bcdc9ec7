// Loads, stores, fences and address conversions.
#include <fmt/core.h>

#include <algorithm>

#include "toolchain/lowering/access.h"
#include "toolchain/lowering/packing.h"

namespace smx::ptx {
namespace {

using Kind = Declaration::Kind;

// The generic address of one in `space`.
Number to_generic(Site& s, Number address, Kind space) {
  // A pointer may lie before the start of its window, and be brought back in later.
  const auto from_window = [&](uint32_t window) {
    return Number{address.low, s.b.sum(s.b.widen(address.low, true).high, imm(window)).low};
  };
  switch (space) {
    case Kind::Shared:
      return from_window(kSharedWindow);
    case Kind::Local:
      return from_window(kLocalWindow);
    case Kind::Constant:
      return s.b.sum(address, imm64(s.context.constant_bank_address()));
    case Kind::Parameter:
      address = s.b.sum(address.low, s.context.parameter_copy());
      return from_window(kLocalWindow);
    default:
      return address;
  }
}

// The parameters of a call are variables, and not memory.
std::vector<Word> transfer_parameter(Site& s, const Symbol& parameter, uint64_t offset,
                                     const Transfer& transfer) {
  if (offset % std::min(transfer.bytes, 4U) != 0 || offset >= parameter.declaration->bytes ||
      transfer.bytes > 4 * parameter.declaration->words() - offset) {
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
  const bool is_quad = s.take(".b128");
  const Type type = is_quad ? kU64 : s.type("busf", 8);
  const unsigned count = is_quad ? 2 : s.take_vector();
  Transfer transfer;
  transfer.is_store = s.is("st");
  transfer.bytes = count * type.bits / 8;
  transfer.is_signed = type.is_signed();
  transfer.strong = ordering.strong || (!transfer.is_store && s.take(".cv"));
  if (!transfer.is_store && (s.take(".cg") || transfer.strong)) transfer.cache = Cache::CG;
  if (s.is("ldu") || (s.is("ld") && !transfer.strong && s.take(".nc"))) transfer.cache = Cache::NC;
  take_hints(s);

  const std::vector<Argument> items = s.elements(s.argument(transfer.is_store ? 1 : 0), count);
  if (transfer.is_store) transfer.data = pack(s, items, type);

  const Argument& place = address_argument(s, transfer.is_store ? 0 : 1);
  const Symbol* symbol = space == Kind::Parameter ? s.context.find(place.name) : nullptr;
  std::vector<Word> loaded;
  if (symbol != nullptr && symbol->is(Kind::Parameter) && symbol->place == kNone &&
      place.items.empty()) {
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

// A prefetch is a hint too.
void lower_prefetch(Site& s) {
  const StateSpace space = s.is("prefetch") ? take_space(s) : std::nullopt;
  s.need_choice({".L1", ".L2"});
  read_address(s, address_argument(s, 0), space);
}

void lower_fence(Site& s) {
  if (s.take(".proxy")) s.need(".alias");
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
  const Number address = s.read(1, kU64);
  const Word shared = in_window(b, address, kSharedWindow);
  const Word local = in_window(b, address, kLocalWindow);
  if (space == Kind::Parameter) {
    const Number offset = b.difference(address, to_generic(s, imm64(kParameterOffset), space));
    return s.write(kPredicate,
                   b.compare(IntCompare::LT, offset, imm64(s.context.parameter_bytes())));
  }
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
  for (const char* name : {"prefetch", "prefetchu"}) handlers[name] = lower_prefetch;
  for (const char* name : {"membar", "fence"}) handlers[name] = lower_fence;
  handlers.insert({{"cvta", lower_convert_address}, {"isspacep", lower_space_test}});
}

}  // namespace smx::ptx
