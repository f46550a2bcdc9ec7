#include "toolchain/lowering/access.h"

#include <fmt/core.h>

#include <algorithm>

namespace smx::ptx {
namespace {

using Kind = Declaration::Kind;

Subword subword_of(const Transfer& transfer) {
  const bool extends = transfer.is_signed && !transfer.is_store;
  if (transfer.bytes == 1) return extends ? Subword::S8 : Subword::U8;
  if (transfer.bytes == 2) return extends ? Subword::S16 : Subword::U16;
  return Subword::B32;
}

}  // namespace

StateSpace take_space(Site& s) {
  if (s.take(".global")) return Kind::Global;
  if (s.take_choice({".shared", ".shared::cta"})) return Kind::Shared;
  if (s.take(".local")) return Kind::Local;
  if (s.take(".const")) return Kind::Constant;
  if (s.take_choice({".param", ".param::entry", ".param::func"})) return Kind::Parameter;
  return std::nullopt;
}

const Argument& address_argument(Site& s, size_t index) {
  const Argument& brackets = s.argument(index);
  if (brackets.kind == Argument::Kind::Name && !brackets.items.empty()) return brackets;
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

Ordering::Ordering(Site& s) {
  const bool both = (!s.is("ld") && !s.is("st")) && s.take(".acq_rel");
  acquires = both || (!s.is("st") && s.take(".acquire"));
  releases = both || (!s.is("ld") && s.take(".release"));
  strong = acquires || releases || s.take_choice({".relaxed", ".volatile"});
  s.take(strong ? ".mmio" : ".weak");
  beyond_block = s.take_choice({".cta", ".gpu", ".sys"}) != 0U;
}

// An SM's memory pipeline is in order, so within a block a fence only holds back the scheduler.
void Ordering::fence(Builder& b, bool wanted) const {
  if (wanted) b.add(make_operation(beyond_block ? Opcode::Membar : Opcode::Nop)).ordered = true;
}

std::vector<Word> transfer_if(Builder& b, Word guard, Address address, const Transfer& transfer) {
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
  if (address.space != Space::None) return transfer_if(b, {}, address, transfer);
  const Word shared = in_window(b, address.base, kSharedWindow);
  const Word local = in_window(b, address.base, kLocalWindow);
  const Word global = !b.combine(Logic::OR, shared, local);
  std::vector<Word> words = transfer_if(b, global, {Space::Global, address.base}, transfer);
  for (const auto& [space, guard] : {std::pair{Space::Shared, shared}, {Space::Local, local}}) {
    const std::vector<Word> others = transfer_if(b, guard, {space, address.base}, transfer);
    for (size_t i = 0; i < words.size(); ++i) words[i] = b.select(guard, others[i], words[i]).low;
  }
  return words;
}

}  // namespace smx::ptx
