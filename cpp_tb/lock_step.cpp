#include "cpp_tb/lock_step.h"

#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#include "arch/error.h"

namespace smx {
namespace {

constexpr std::array<std::string_view, kWritePorts> kPortNames{"ALU", "shared ALU", "FP64",
                                                               "SFU", "shuffle",    "load"};

std::string text(bool value) { return value ? "yes" : "no"; }
std::string text(uint8_t value) { return std::to_string(value); }
std::string text(uint16_t value) { return fmt::format("{:#06x}", value); }
std::string text(uint32_t value) { return fmt::format("{:#010x}", value); }
std::string text(uint64_t value) { return fmt::format("{:#x}", value); }
std::string text(const std::string& value) { return value; }
std::string text(Lookup value) { return std::string(name_in(kLookupNames, value)); }
std::string text(MemoryEvent value) { return std::string(name_in(kMemoryEventNames, value)); }
std::string text(RequestKind value) { return std::string(name_in(kRequestKindNames, value)); }
std::string text(Space value) { return std::string(name_in(kSpaceNames, value)); }
std::string text(Atomic value) {
  return std::string(name_in(info(Modifier::Atomic).spelling, value));
}

// Where a value belongs, as far as is known.
struct Place {
  std::optional<unsigned> scheduler{};
  std::optional<unsigned> warp{};
  uint32_t pc = 0;  // If there is a warp.
  std::optional<unsigned> lane{};
};

class LockStep final : public SmModel {
 public:
  LockStep(std::unique_ptr<SmModel> systemc, std::unique_ptr<SmModel> rtl, unsigned sm,
           DescribeInstruction describe)
      : systemc_(std::move(systemc)),
        rtl_(std::move(rtl)),
        sm_(sm),
        describe_(std::move(describe)) {
    watch_writes();
  }

  const SmOutputs& step(const SmInputs& inputs) override {
    cycle_ = inputs.cycle;
    const SmOutputs& sc = systemc_->step(inputs);
    const SmOutputs& rtl = rtl_->step(inputs);
    for (unsigned i = 0; i < kMaxSchedulers; ++i) compare_issue(i, sc.issue[i], rtl.issue[i]);
    for (unsigned i = 0; i < kMaxSchedulers; ++i) {
      for (unsigned port = 0; port < kWritePorts; ++port) {
        compare_write(i, port, (*sc.writes)[i][port], (*rtl.writes)[i][port]);
      }
    }
    compare_access(sc.access, rtl.access);
    same(head_, "what the load/store unit does", sc.memory_event, rtl.memory_event);
    if (sc.memory_event != MemoryEvent::None) {
      same(head_, "the warp that the load/store unit serves", sc.memory_warp, rtl.memory_warp);
      same(head_, "the PC that the load/store unit serves", sc.memory_pc, rtl.memory_pc);
    }
    same(head_, "whether a request is buffered", sc.request_buffered, rtl.request_buffered);
    compare_request(sc.request, rtl.request);
    same({}, "whether the reply is taken", sc.reply_taken, rtl.reply_taken);
    same({}, "the blocks that are done", sc.blocks_done, rtl.blocks_done);
    same({}, "the number of resident warps", sc.resident_warps, rtl.resident_warps);
    same({}, "whether the context port is busy", sc.context_busy, rtl.context_busy);
    compare_context(sc.context_data, rtl.context_data);
    if (inputs.context != nullptr) context_part_ = inputs.context->part;
    return sc;
  }

  void reset() override {
    systemc_->reset();
    rtl_->reset();
  }

  void watch_writes() override {
    systemc_->watch_writes();
    rtl_->watch_writes();
  }

 private:
  void compare_issue(unsigned scheduler, const IssueProbe& sc, const IssueProbe& rtl) {
    const IssueProbe& issuer = sc.count != 0 ? sc : rtl;
    Place place{.scheduler = scheduler};
    for (unsigned i = 0; i < issuer.count; ++i) {
      recent_[(issuer.pc + i) % recent_.size()] = {issuer.pc + i, issuer.words[i]};
    }
    if (issuer.count != 0) place = {scheduler, issuer.warp, issuer.pc};

    const bool same_issue =
        sc.count != 0 ? sc.warp == rtl.warp && sc.pc == rtl.pc : sc.stall == rtl.stall;
    if (sc.count != rtl.count || !same_issue) {
      differ(place, "what the scheduler does", issue_text(sc), issue_text(rtl));
    }
    if (sc.count != 0 || sc.stall != Stall::Idle) {
      same(place, "the warp that stalls", sc.warp, rtl.warp);
      same(place, "the PC of the stall", sc.pc, rtl.pc);
      same(place, "the warp's path", sc.path, rtl.path);
    }
    for (unsigned i = 0; i < sc.count; ++i, ++place.pc) {
      same(place, "the instruction word", sc.words[i], rtl.words[i]);
      same_lanes(place, "the active lanes", sc.lanes[i], rtl.lanes[i]);
    }
    same({scheduler}, "the instruction fetch", sc.fetch, rtl.fetch);
    same({scheduler}, "the constant lookup", sc.constant, rtl.constant);
  }

  static std::string issue_text(const IssueProbe& issue) {
    if (issue.count == 0) return fmt::format("stalls ({})", info(issue.stall).key);
    return fmt::format("issues {} from warp {} at PC {:#x}", issue.count, issue.warp, issue.pc);
  }

  void compare_write(unsigned scheduler, unsigned port, const WriteProbe& sc,
                     const WriteProbe& rtl) const {
    if (!sc.valid && !rtl.valid) return;
    const WriteProbe& writer = sc.valid ? sc : rtl;
    Place place{scheduler, writer.warp, writer.pc};
    const auto target = [](const WriteProbe& write) {
      return std::tie(write.valid, write.warp, write.pc, write.width, write.predicate);
    };
    if (target(sc) != target(rtl) || (sc.width != 0 && sc.reg != rtl.reg)) {
      differ(place, fmt::format("the {} result", kPortNames[port]), write_text(sc),
             write_text(rtl));
    }
    same_lanes(place, "the lanes written", sc.lanes, rtl.lanes);
    if (sc.predicate != kTruePredicate) {
      same_lanes(place, "the predicate written", sc.predicate_value & sc.lanes,
                 rtl.predicate_value & sc.lanes);
    }
    for (unsigned word = 0; word < sc.width; ++word) {
      if (sc.values[word] == rtl.values[word]) continue;
      for (const unsigned lane : SetBits(sc.lanes)) {
        if (sc.values[word][lane] == rtl.values[word][lane]) continue;
        place.lane = lane;
        differ(place, fmt::format("the value written to R{}", sc.reg + word), sc.values[word][lane],
               rtl.values[word][lane]);
      }
    }
  }

  static std::string write_text(const WriteProbe& write) {
    if (!write.valid) return "none";
    return fmt::format("{} registers from R{} and predicate {}, for warp {} at PC {:#x}",
                       write.width, write.reg, write.predicate, write.warp, write.pc);
  }

  void compare_access(const AccessProbe* sc, const AccessProbe* rtl) {
    if (sc == nullptr && rtl == nullptr) return;
    const AccessProbe& shown = sc != nullptr ? *sc : *rtl;
    head_ = {.warp = shown.warp, .pc = shown.pc};
    if (sc == nullptr || rtl == nullptr) {
      differ(head_, "whether the access starts", sc != nullptr, rtl != nullptr);
    }
    same(head_, "the access's warp", sc->warp, rtl->warp);
    same(head_, "the access's PC", sc->pc, rtl->pc);
    same(head_, "the access's space", sc->space, rtl->space);
    same(head_, "whether the access writes", sc->writes, rtl->writes);
    same(head_, "the access's size", sc->bytes, rtl->bytes);
    if (sc->space == Space::Constant) same(head_, "the constant bank", sc->bank, rtl->bank);
    same_lanes(head_, "the access's lanes", sc->lanes, rtl->lanes);
    Place place = head_;
    for (const unsigned lane : SetBits(sc->lanes)) {
      place.lane = lane;
      same(place, "the address", sc->addresses[lane], rtl->addresses[lane]);
    }
  }

  void compare_request(const MemoryRequest* sc, const MemoryRequest* rtl) const {
    if (sc == nullptr && rtl == nullptr) return;
    if (sc == nullptr || rtl == nullptr) {
      differ({}, "whether a request is sent", sc != nullptr, rtl != nullptr);
    }
    same({}, "the request's kind", sc->kind, rtl->kind);
    same({}, "whether the request wants a reply", sc->wants_reply, rtl->wants_reply);
    if (sc->wants_reply) same({}, "the request's tag", sc->tag, rtl->tag);
    if (sc->kind == RequestKind::Fence) return;
    same({}, "the request's address", sc->address, rtl->address);
    same({}, "the request's sectors", sc->sectors, rtl->sectors);
    if (sc->kind == RequestKind::Read) return;

    for (unsigned half = 0; half < 2; ++half) {
      same(head_, "the request's byte mask", sc->byte_mask[half], rtl->byte_mask[half]);
      for (const unsigned index : SetBits(sc->byte_mask[half])) {
        const unsigned byte = 64 * half + index;
        if (sc->data[byte] == rtl->data[byte]) continue;
        differ(head_, fmt::format("the byte sent to {:#x}", sc->address + byte), sc->data[byte],
               rtl->data[byte]);
      }
    }
    if (sc->kind == RequestKind::Write) return;
    same(head_, "the atomic's size", sc->element_bytes, rtl->element_bytes);
    if (sc->kind == RequestKind::Atomic) {
      same(head_, "the atomic operation", sc->atomic, rtl->atomic);
    } else {
      same(head_, "the value to compare", sc->compare, rtl->compare);
    }
  }

  void compare_context(const Lanes* sc, const Lanes* rtl) const {
    same({}, "whether the context port is read", sc != nullptr, rtl != nullptr);
    if (sc == nullptr || rtl == nullptr || *sc == *rtl) return;
    const std::string what =
        fmt::format("the saved context ({})", name_in(kContextPartNames, context_part_));
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      same({.lane = lane}, what, (*sc)[lane], (*rtl)[lane]);
    }
  }

  template <typename Value>
  void same(const Place& place, std::string_view what, Value sc, Value rtl) const {
    if (sc != rtl) differ(place, what, sc, rtl);
  }

  void same_lanes(Place place, std::string_view what, LaneMask sc, LaneMask rtl) const {
    if (sc == rtl) return;
    place.lane = lowest_bit(sc ^ rtl);
    differ(place, what, sc, rtl);
  }

  template <typename Value>
  [[noreturn]] [[gnu::cold]] void differ(const Place& place, std::string_view what, const Value& sc,
                                         const Value& rtl) const {
    throw Error("lock-step difference in cycle {} on SM {}{}: {}\n  SystemC: {}\n  RTL:     {}",
                cycle_, sm_, place_text(place), what, text(sc), text(rtl));
  }

  std::string place_text(const Place& place) const {
    std::string out;
    if (place.scheduler) out += fmt::format(", scheduler {}", *place.scheduler);
    if (place.warp) {
      out += fmt::format(", warp {}, PC {:#x}", *place.warp, place.pc);
      const auto& [pc, word] = recent_[place.pc % recent_.size()];
      if (pc == place.pc) {
        const Instruction instruction = decode(word);
        out += fmt::format(" `{}`", describe_ ? describe_(instruction, pc)
                                              : std::string(info(instruction.opcode).mnemonic));
      }
    }
    if (place.lane) out += fmt::format(", lane {}", *place.lane);
    return out;
  }

  std::unique_ptr<SmModel> systemc_;
  std::unique_ptr<SmModel> rtl_;
  unsigned sm_;
  DescribeInstruction describe_;
  uint64_t cycle_ = 0;
  ContextPart context_part_ = ContextPart::Status;            // Of the latest command.
  Place head_;                                                // The latest memory access.
  std::array<std::pair<uint32_t, uint64_t>, 4096> recent_{};  // Words that issued, by PC.
};

}  // namespace

std::unique_ptr<SmModel> make_lock_step(std::unique_ptr<SmModel> systemc,
                                        std::unique_ptr<SmModel> rtl, unsigned sm,
                                        DescribeInstruction describe) {
  return std::make_unique<LockStep>(std::move(systemc), std::move(rtl), sm, std::move(describe));
}

}  // namespace smx
