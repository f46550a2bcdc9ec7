#include "cpp_tb/trace/signals.h"

#include <algorithm>
#include <utility>

#include "cpp_tb/trace/words.h"

namespace smx::trace {
namespace {

using Kind = UnitSignals::Kind;
using Text = std::string;

void add_word(Text& text, const Text& word) { text.append(text.empty() ? "" : " ").append(word); }

Text flag_text(unsigned flag) {
  return flag == kCarry ? "CC" : flag == kTruePredicate ? "fence" : fmt::format("P{}", flag);
}

Text instruction_text(const CodeBook& code, unsigned warp, uint32_t pc) {
  return fmt::format("w{} {}", warp, code.at(pc).text);
}

Text lookup_text(Lookup lookup) {
  return lookup == Lookup::None ? "" : words_for(kLookupNames, lookup);
}

Text pending_text(const SmInsides::Warp& warp) {
  Text text;
  if (warp.condition == WarpCondition::Absent) return text;
  for (unsigned word = 0; word < warp.pending_registers.size(); ++word) {
    for (const unsigned index : SetBits(warp.pending_registers[word]))
      add_word(text, fmt::format("R{}", 64 * word + index));
  }
  for (const unsigned flag : SetBits(uint32_t{warp.pending_flags})) add_word(text, flag_text(flag));
  return text;
}

Text result_text(const WriteProbe& write) {
  Text text = fmt::format("w{}", write.warp);
  for (unsigned word = 0; word < write.width; ++word)
    add_word(text,
             fmt::format("R{}={}", write.reg + word, lanes_text(write.values[word], write.lanes)));
  if (write.predicate != kTruePredicate) {
    add_word(text, fmt::format("{}={:08x}", flag_text(write.predicate),
                               write.predicate_value & write.lanes));
  }
  return text;
}

// The result that one of the schedulers from `first` to `last` gets through a port.
Signal result_signal(unsigned first, unsigned last, WritePort port) {
  return {"result", [=](const Snapshot& now) {
            for (const Snapshot::Write& write : now.writes) {
              if (write.port == port && write.scheduler >= first && write.scheduler <= last)
                return result_text(write.probe);
            }
            return Text();
          }};
}

Text work_text(const CodeBook& code, const SmInsides::Work& work) {
  return work.busy ? instruction_text(code, work.warp, work.pc) : "";
}

std::vector<Signal> sm_signals(const CodeBook& code) {
  return {
      {"kernel", [&code](const Snapshot& now) { return code.at(now.kernel_pc).kernel; }},
      {"warps", [](const Snapshot& now) { return std::to_string(now.outputs.resident_warps); }}};
}

std::vector<Signal> scheduler_signals(const CodeBook& code, unsigned scheduler) {
  const auto of_issue = [scheduler](auto text) {
    return [=](const Snapshot& now) -> Text { return text(now.outputs.issue[scheduler]); };
  };
  return {
      {"stall", of_issue([](const IssueProbe& issue) {
         return issue.count == 0 ? Text(info(issue.stall).key) : "";
       })},
      {"stalled_on", of_issue([&code](const IssueProbe& issue) {
         const bool has_blame = issue.count == 0 && issue.stall != Stall::Idle;
         return has_blame ? instruction_text(code, issue.warp, issue.pc) : "";
       })},
      {"fetch", of_issue([](const IssueProbe& issue) { return lookup_text(issue.fetch); })},
      {"constant", of_issue([](const IssueProbe& issue) { return lookup_text(issue.constant); })}};
}

std::vector<Signal> port_signals(const CodeBook& code, unsigned scheduler, unsigned port) {
  const auto if_issued = [=](auto text) {
    return [=](const Snapshot& now) -> Text {
      const IssueProbe& issue = now.outputs.issue[scheduler];
      return port < issue.count ? text(issue, issue.pc + port) : "";
    };
  };
  return {
      {"instruction", if_issued([&code](const IssueProbe& issue, uint32_t pc) {
         return instruction_text(code, issue.warp, pc);
       })},
      {"pc", if_issued([&code](const IssueProbe&, uint32_t pc) {
         return std::to_string(code.at(pc).index);
       })},
      {"source", if_issued([&code](const IssueProbe&, uint32_t pc) { return code.at(pc).source; })},
      {"lanes", if_issued([port](const IssueProbe& issue, uint32_t) {
         return fmt::format("{:08x}", issue.lanes[port]);
       })},
      {"path",
       if_issued([](const IssueProbe& issue, uint32_t) { return std::to_string(issue.path); })}};
}

Text condition_text(const SmInsides::Warp& warp) {
  return warp.condition == WarpCondition::Absent ? ""
                                                 : words_for(kWarpConditionNames, warp.condition);
}

std::vector<Signal> warp_signals(const Settings& settings, unsigned scheduler,
                                 Text (*text)(const SmInsides::Warp&)) {
  std::vector<Signal> signals;
  for (unsigned slot = scheduler; slot < settings.warps; slot += settings.schedulers) {
    signals.push_back({fmt::format("w{}", slot),
                       [=](const Snapshot& now) { return text(now.insides.warps[slot]); }});
  }
  return signals;
}

std::vector<Signal> bank_signals(unsigned scheduler, unsigned bank) {
  const auto read = [=](const Snapshot& now) {
    const SmInsides::Partition& partition = now.insides.partitions[scheduler];
    const uint8_t reg = partition.reads[bank];
    return reg == kZeroRegister ? "" : fmt::format("w{} R{}", partition.reader, reg);
  };
  const auto written = [=](const Snapshot& now) {
    Text text;
    for (const auto& [writer, port, write] : now.writes) {
      for (unsigned reg = write.reg; writer == scheduler && reg < write.reg + write.width; ++reg) {
        if (register_bank(reg) == bank) add_word(text, fmt::format("w{} R{}", write.warp, reg));
      }
    }
    return text;
  };
  return {{"read", read}, {"write", written}};
}

std::vector<Signal> array_signals(const CodeBook& code) {
  const auto if_access = [](auto text) {
    return [=](const Snapshot& now) -> Text { return now.access ? text(*now.access) : ""; };
  };
  return {
      {"event",
       [](const Snapshot& now) {
         const MemoryEvent event = now.outputs.memory_event;
         return event == MemoryEvent::None ? "" : words_for(kMemoryEventNames, event);
       }},
      {"instruction",
       [&code](const Snapshot& now) {
         const SmOutputs& out = now.outputs;
         const bool has_one = now.pass != 0 || out.memory_event == MemoryEvent::Fill;
         return has_one ? instruction_text(code, out.memory_warp, out.memory_pc) : "";
       }},
      {"pass", [](const Snapshot& now) { return now.pass != 0 ? std::to_string(now.pass) : ""; }},
      {"addresses", if_access([](const AccessProbe& access) {
         return lanes_text(access.addresses, access.lanes);
       })},
      {"lanes",
       if_access([](const AccessProbe& access) { return fmt::format("{:08x}", access.lanes); })},
      result_signal(0, kMaxSchedulers, WritePort::Memory),
      {"shared_kb", [](const Snapshot& now) { return std::to_string(now.shared_kb); }}};
}

Text sent_bytes(const MemoryRequest& request) {
  Text text;
  if (request.kind == RequestKind::Read || request.kind == RequestKind::Fence) return text;
  for (unsigned byte = 0; byte < kLineBytes; ++byte) {
    if (byte != 0 && byte % 4 == 0) text += ' ';
    const bool sent = has_bit(request.byte_mask[byte / 64], byte % 64);
    text += sent ? fmt::format("{:02x}", request.data[byte]) : "--";
  }
  return text;
}

std::vector<Signal> link_signals() {
  const auto if_request = [](auto text) {
    return [=](const Snapshot& now) -> Text { return now.request ? text(*now.request) : ""; };
  };
  return {{"request", if_request([](const MemoryRequest& request) {
             const Text kind = words_for(kRequestKindNames, request.kind);
             return request.wants_reply ? fmt::format("{} tag {}", kind, request.tag) : kind;
           })},
          {"address", if_request([](const MemoryRequest& request) {
             if (request.kind == RequestKind::Fence) return Text();
             return fmt::format("{:#x} sectors {:04b}", request.address, request.sectors);
           })},
          {"data", if_request(sent_bytes)},
          {"reply",
           [](const Snapshot& now) {
             return now.reply_tag ? fmt::format("tag {}", *now.reply_tag) : "";
           }},
          {"new_warp",
           [](const Snapshot& now) {
             if (!now.launch) return Text();
             const auto [x, y, z] = now.launch->block_id;
             return fmt::format("w{} of block ({},{},{})", now.launch->warp, x, y, z);
           }},
          {"blocks_done", [](const Snapshot& now) {
             Text text;
             for (const unsigned slot : SetBits(uint32_t{now.outputs.blocks_done}))
               add_word(text, fmt::format("slot {}", slot));
             return text;
           }}};
}

void add_partition(std::vector<UnitSignals>& units, const Settings& settings, const CodeBook& code,
                   unsigned scheduler) {
  const auto add = [&](Kind kind, const Text& scope, const Text& title, std::vector<Signal> list) {
    units.push_back({kind, {fmt::format("partition{}", scheduler), scope}, title, std::move(list)});
  };
  const auto numbered = [&](const char* title) { return fmt::format("{} {}", title, scheduler); };
  add(Kind::Scheduler, "scheduler", numbered("Scheduler"), scheduler_signals(code, scheduler));
  for (unsigned port = 0; port < 2; ++port) {
    add(Kind::DispatchPort, fmt::format("dispatch_port{}", port),
        fmt::format("Dispatch port {}.{}", scheduler, port), port_signals(code, scheduler, port));
  }
  add(Kind::Warps, "warp_table", numbered("Warps of scheduler"),
      warp_signals(settings, scheduler, condition_text));
  add(Kind::Scoreboard, "scoreboard", numbered("Scoreboard"),
      warp_signals(settings, scheduler, pending_text));
  for (unsigned bank = 0; bank < kRegisterBanks; ++bank) {
    add(Kind::RegisterBank, fmt::format("register_bank{}", bank),
        fmt::format("Register bank {}.{}", scheduler, bank), bank_signals(scheduler, bank));
  }

  struct Lanes {
    const char* scope;
    const char* title;
    WritePort port;
  };
  constexpr std::array kUnits{
      // In the order of Unit.
      Lanes{"alu", "ALU", WritePort::Alu}, Lanes{"fp64", "FP64", WritePort::Fp64},
      Lanes{"sfu", "SFU", WritePort::Sfu}, Lanes{"shuffle", "Shuffle", WritePort::Shuffle}};
  for (unsigned unit = 0; unit < kUnits.size(); ++unit) {
    const auto work = [=, &code](const Snapshot& now) {
      return work_text(code, now.insides.partitions[scheduler].units[unit]);
    };
    add(Kind::ExecutionUnit, kUnits[unit].scope, numbered(kUnits[unit].title),
        {{"instruction", work}, result_signal(scheduler, scheduler, kUnits[unit].port)});
  }
}

}  // namespace

std::vector<UnitSignals> list_signals(const Settings& settings, const CodeBook& code) {
  std::vector<UnitSignals> units{{Kind::Sm, {}, "SM", sm_signals(code)}};
  for (unsigned scheduler = 0; scheduler < settings.schedulers; ++scheduler)
    add_partition(units, settings, code, scheduler);
  for (unsigned pair = 0; settings.shared_alu && pair < settings.schedulers / 2; ++pair) {
    const auto work = [=, &code](const Snapshot& now) {
      return work_text(code, now.insides.shared_alus[pair]);
    };
    units.push_back(
        {Kind::ExecutionUnit,
         {fmt::format("shared_alu{}", pair)},
         fmt::format("Shared ALU {}", pair),
         {{"instruction", work}, result_signal(2 * pair, 2 * pair + 1, WritePort::SharedAlu)}});
  }
  units.push_back({Kind::DataArray, {"data_array"}, "Shared/L1 array", array_signals(code)});
  units.push_back({Kind::ChipLink, {"chip_link"}, "Link to the chip", link_signals()});
  return units;
}

}  // namespace smx::trace
