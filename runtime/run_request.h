// The options of a run, as the user wrote them. They reach a CUDA program, which holds the model
// in its own process, through the environment.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace smx {

struct RunRequest {
  std::string model = "sc";
  std::string gpu = "k40";
  std::string set;  // KEY=VALUE pairs, with commas between.
  std::string rtl_sms;
  std::string threads = "auto";
  std::string max_cycles;
  std::string stats;
  std::string report;
  std::string baseline;
  std::string wave;
  std::string konata;
  std::string perfetto;
  std::string trace;
  std::string diagram;

  // The window that those show.
  std::string kernel;
  std::string sm;
  std::string cycles;
  std::string mark;
  std::string warp;
};

struct RunOption {
  std::string RunRequest::*member;
  const char* flag;
  const char* variable;
  const char* value;
  const char* meaning;
  bool writes = false;  // Its value is a file to write.
};

inline constexpr std::array kRunOptions{
    RunOption{&RunRequest::model, "--model", "SMX_MODEL", "MODEL",
              "func (untimed), sc (SystemC), rtl (Verilated) or cosim (both in lock-step)"},
    RunOption{&RunRequest::gpu, "--gpu", "SMX_GPU", "GPU", "A preset, or FILE.toml"},
    RunOption{&RunRequest::set, "--set", "SMX_SET", "KEY=VALUE", "Change a setting; repeatable"},
    RunOption{&RunRequest::rtl_sms, "--rtl-sms", "SMX_RTL_SMS", "LIST",
              "With rtl or cosim, the SMs that are RTL, as in 0,2-4; the rest are SystemC"},
    RunOption{&RunRequest::threads, "--threads", "SMX_THREADS", "N",
              "Host threads that step SMs; auto uses up to 8 whenever that is faster"},
    RunOption{&RunRequest::max_cycles, "--max-cycles", "SMX_MAX_CYCLES", "N",
              "Stop after N cycles of kernel time; with func, N warp instructions"},
    RunOption{&RunRequest::stats, "--stats", "SMX_STATS", "FILE.json", "Write every counter", true},
    RunOption{&RunRequest::report, "--report", "SMX_REPORT", "FILE.html",
              "Write a page that tells what limits each kernel, line by line", true},
    RunOption{&RunRequest::baseline, "--baseline", "SMX_BASELINE", "OLD.html",
              "Set the run beside that of an earlier report, in the new one"},
    RunOption{&RunRequest::wave, "--wave", "SMX_WAVE", "FILE.fst",
              "Write one SM's waveform, and a view of it for GTKWave", true},
    RunOption{&RunRequest::konata, "--konata", "SMX_KONATA", "FILE.log",
              "Write one SM's pipeline for Konata", true},
    RunOption{&RunRequest::perfetto, "--perfetto", "SMX_PERFETTO", "FILE.json",
              "Write the timeline of streams, grids and blocks for Perfetto", true},
    RunOption{&RunRequest::trace, "--trace", "SMX_TRACE", "FILE.txt",
              "Write a line for each instruction that one SM issues", true},
    RunOption{&RunRequest::diagram, "--diagram", "SMX_DIAGRAM", "N",
              "Print a pipeline diagram of one scheduler's first N instructions"},
    RunOption{&RunRequest::kernel, "--kernel", "SMX_KERNEL", "NAME|N",
              "Trace only a kernel's first launch, or launch number N"},
    RunOption{&RunRequest::sm, "--sm", "SMX_SM", "N", "Trace this SM, and not SM 0"},
    RunOption{&RunRequest::cycles, "--cycles", "SMX_CYCLES", "FIRST:LAST",
              "Trace only these cycles; +N counts from the kernel's first warp on the SM"},
    RunOption{&RunRequest::mark, "--mark", "SMX_MARK", "CYCLE",
              "Open the waveform's view at this cycle, with a marker"},
    RunOption{&RunRequest::warp, "--warp", "SMX_WARP", "N",
              "Show only this warp slot in --konata, --trace and --diagram"},
};

// Throws an Error that names the option.
uint64_t parse_number(std::string_view flag, std::string_view text, uint64_t lowest,
                      uint64_t highest);

// A variable that is unset or empty leaves the default.
RunRequest request_from_environment();
void export_request(const RunRequest& request);

// `smx run` learns how the runtime inside a program fared from letters appended to the file that
// this variable names, since a program may end in any way and with any status.
constexpr const char* kEventFileVariable = "SMX_EVENT_FILE";
enum class RunEvent : char { Started = 'S', Failed = 'F', Finished = 'E' };
void post(RunEvent event);

}  // namespace smx
