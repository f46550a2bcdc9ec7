#include "tests/sm/random_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "toolchain/assembly/disassembler.h"

namespace smx::test {
namespace {

// R0 to R15 hold data. R16:R17 point to the thread's own 64 global bytes, and R18 to its own 16 or
// more shared ones. R19 is its number in the block, R20:R21 are scratch, and R22 on count loops.
constexpr unsigned kDataRegisters = 16;
constexpr unsigned kMaxDepth = 2;

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  std::string program(unsigned max_threads) {
    const unsigned threads = 1 + below(max_threads);
    const unsigned blocks = 1 + below(5);
    const unsigned stride = 16 * (1 + below(4));
    add(".grid {}\n.block {}\n.registers 24\n.shared {}\n.local 1024", blocks, threads,
        threads * stride);
    add(".buffer in u32 16384 = range({}, 2654435761)\n.buffer own u32 {}", below(1000),
        16 * blocks * threads);
    add(".buffer sums u32 64\n.param in\n.param own\n.param sums");
    add(".constants u32 = range({}, 40503, 4096)", below(1000));
    add("S2R R19, SR_TID.X\nS2R R20, SR_CTAID.X\nIMAD R20, R20, c[0][0], R19");
    add("ISCADD.CC R16, R20, c[0][own], 6\nIADD.X R17, RZ, c[0][own+4]\nIMAD R18, R19, {}", stride);
    for (unsigned i = 0; i < kDataRegisters; ++i) add("IMAD R{}, R20, {}, R19", i, random_() | 1);
    add("STS.128 [R18], R0");
    for (unsigned i = 0; i < 8; ++i) add("STL [{}], R{}", 128 * i, i);

    for (unsigned i = 0; i < 6; ++i) {
      statements(0);
      if (one_in(2)) exchange(threads, stride);
    }
    if (one_in(3)) add("{} EXIT", guard());
    for (unsigned i = 0; i < 4; ++i) add("@P{} IADD R{}, R{}, 1", i, i, i);
    for (unsigned i = 0; i < 4; ++i) {
      add("LDG R20, [R16+{0}]\nLOP.XOR R{1}, R{1}, R20\nSTG.128 [R16+{0}], R{1}", 16 * i, 4 * i);
    }
    add("EXIT");
    return text_;
  }

 private:
  template <typename... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    text_ += fmt::format(format, std::forward<Args>(args)...) + "\n";
  }
  unsigned below(unsigned bound) { return random_() % bound; }
  bool one_in(unsigned odds) { return below(odds) == 0; }
  template <typename T>
  T any_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  unsigned reg(unsigned width = 1) { return below(kDataRegisters / width) * width; }
  Predicate predicate() {
    return {static_cast<uint8_t>(one_in(5) ? kTruePredicate : below(4)), one_in(3)};
  }
  std::string guard() {
    return one_in(4) ? fmt::format("@{}P{}", one_in(2) ? "!" : "", below(4)) : "";
  }

  void statements(unsigned depth) {
    for (unsigned count = 2 + below(10); count > 0; --count) {
      const unsigned kind = below(depth < kMaxDepth ? 20 : 18);
      if (kind < 12) {
        arithmetic();
      } else if (kind < 18) {
        access();
      } else if (kind == 18) {
        branch(depth);
      } else {
        loop(depth);
      }
    }
  }

  // Any row of the table that an execution unit runs, and often a common one.
  void arithmetic() {
    Instruction in;
    const auto computes = [](Opcode opcode) {
      const Unit unit = info(info(opcode).instruction_class).unit;
      return unit != Unit::Memory && unit != Unit::Control && opcode != Opcode::Lepc;
    };
    do {
      in.opcode = one_in(2) ? any_of({Opcode::Ffma, Opcode::Iadd, Opcode::Lop, Opcode::Isetp})
                            : static_cast<Opcode>(below(kOpcodes.size()));
    } while (!computes(in.opcode));
    const OpcodeInfo& row = info(in.opcode);

    if (one_in(5)) in.guard = predicate();
    if (row.d_width() != 0 && !one_in(16)) in.d = reg(row.d_width());
    if (row.a_width() != 0 && !one_in(16)) in.a = reg(row.a_width());
    if (row.b_width() != 0)
      in.form = static_cast<Form>(one_in(2) ? 0 : below(row.c_width() != 0 ? 4 : 3));
    if (row.b_width() != 0 && (in.form == Form::Register || in.form == Form::ConstantC))
      in.b = reg(row.b_width());
    if (row.c_width() != 0 && in.form != Form::ConstantC) in.c = reg(row.c_width());
    if (in.form == Form::Immediate)
      in.immediate = static_cast<int>(row.has(Operand::B1) ? below(80) - 16 : random_() << 12);
    if (in.form == Form::ConstantB || in.form == Form::ConstantC) {
      in.bank = kUserBank;
      in.immediate = static_cast<int>(8 * below(one_in(4) ? 2048 : 4));
    }
    if (row.has(Operand::Pd) || row.has(Operand::Px)) in.pd = predicate().index;
    if (row.has(Operand::P)) in.p = predicate();
    if (row.has(Operand::Q)) in.q = predicate();
    if (row.has(Operand::Scale)) in.scale = below(32);
    if (row.has(Operand::Long)) in.immediate = static_cast<int>(random_());
    if (row.has(Operand::Special))
      in.immediate = static_cast<int>(below(static_cast<unsigned>(SpecialRegister::Warp)));
    for (const Modifier modifier : row.modifiers) {
      const std::string_view values = info(modifier).spelling;
      const auto choices = static_cast<unsigned>(1 + std::count(values.begin(), values.end(), ','));
      in.modifiers.set(modifier, info(modifier).is_choice ? below(choices) : one_in(6));
    }
    if (in.opcode == Opcode::Iadd && in.modifiers.has(Modifier::NegateA))
      in.modifiers.set(Modifier::NegateB, 0);
    add("{}", disassemble(in, 0));
  }

  void access() {
    const unsigned bytes = any_of({1U, 2U, 4U, 4U, 4U, 8U, 16U});
    const std::string size =
        bytes == 4 ? "" : fmt::format(".{}{}", bytes > 4 ? "" : any_of({"U", "S"}), 8 * bytes);
    const unsigned data = reg((bytes + 3) / 4);
    const char* cache = any_of({"", "", ".CG"});
    const unsigned in_16 = below(16 / bytes) * bytes;
    const unsigned in_64 = below(64 / bytes) * bytes;
    switch (below(11)) {
      case 0:
        add("{} LDG{}{} R{}, [R16+{}]", guard(), size, cache, data, in_64);
        break;
      case 1:
        add("{} STG{} [R16+{}], R{}", guard(), size, in_64, data);
        break;
      case 2:
        add("{} LDS{} R{}, [R18+{}]", guard(), size, data, in_16);
        break;
      case 3:
        add("{} STS{} [R18+{}], R{}", guard(), size, in_16, data);
        break;
      case 4:
        add("{} LDL R{}, [{}]", guard(), reg(), 128 * below(8));
        break;
      case 5:
        add("{} STL [{}], R{}", guard(), 128 * below(8), reg());
        break;
      case 6:
      case 7:  // A gather from the input, near or far.
        point_at("in", (any_of({256U, 4096U, 65536U}) - 1) & ~(bytes - 1));
        add("{} LDG{}{} {}, [R20]", guard(), size, one_in(2) ? ".NC" : cache,
            one_in(16) ? "RZ" : fmt::format("R{}", data));
        break;
      case 8:
        add("LOP.AND R20, R{}, {}", reg(), any_of({0x18, 0x3008}));
        add("{} LDC{} R{}, c[2][R20+{}]", guard(), bytes == 16 ? ".64" : size, data, 8 * below(4));
        break;
      default:
        atomic();
    }
  }

  void point_at(const char* buffer, unsigned mask) {
    add("LOP.AND R20, R{0}, {1}\nIADD.CC R20, R20, c[0][{2}]\nIADD.X R21, RZ, c[0][{2}+4]", reg(),
        mask, buffer);
  }

  void atomic() {
    switch (below(6)) {
      case 0:  // Sums are the same in any order.
        point_at("sums", 0xfc);
        add("{} ATOM.ADD RZ, [R20], R{}", guard(), reg());
        break;
      case 1:
        add("{} ATOM.{} R{}, [R16+{}], R{}", guard(), any_of({"MIN", "INC", "XOR", "EXCH", "FADD"}),
            reg(), 4 * below(16), reg());
        break;
      case 2:
        add("{} ATOM.64.{} R{}, [R16+{}], R{}", guard(), any_of({"ADD", "UMAX"}), reg(2),
            8 * below(8), reg(2));
        break;
      case 3:
        add("LDG.64 R2, [R16+8]\n{} {}", guard(),
            any_of({"CAS.64 R4, [R16+8], R0", "CAS R4, [R16+12], R2"}));
        break;
      case 4:  // P4 is its own, since who loses a lock depends on timing.
        add("L{0}: LDSLK R20, P4, [R18]\nIADD R20, R20, R{1}\n@P4 STSUL [R18], R20\n@!P4 BRA L{0}",
            labels_++, reg());
        break;
      default:
        add("{} {}", guard(), any_of({"MEMBAR", "YIELD"}));
    }
  }

  void branch(unsigned depth) {
    const unsigned other = labels_++;
    const unsigned join = labels_++;
    add("ISETP.LT P5, R{}, R{}\n@P5 BRA L{}", reg(), reg(), other);
    statements(depth + 1);
    add("BRA L{}\nL{}:", join, other);
    statements(depth + 1);
    add("JOIN\nL{}:", join);
  }

  void loop(unsigned depth) {
    const unsigned top = labels_++;
    add("LOP.AND R{}, R{}, 3\nL{}:", 22 + depth, reg(), top);
    statements(depth + 1);
    add("IADD R{0}, R{0}, -1\nISETP.GE P5, R{0}, 0\n@P5 BRA L{1}", 22 + depth, top);
  }

  // Each thread reads the shared bytes of the one opposite.
  void exchange(unsigned threads, unsigned stride) {
    add("WARPSYNC -1\nBAR {}\nIADD R20, -R19, {}\nIMAD R20, R20, {}", below(16), threads - 1,
        stride);
    add("LDS.64 R{}, [R20]\nBAR {}", reg(2), below(16));
  }

  std::mt19937 random_;
  std::string text_;
  unsigned labels_ = 0;
};

}  // namespace

std::string random_program(unsigned seed, unsigned max_threads) {
  return Generator(seed).program(max_threads);
}

}  // namespace smx::test
