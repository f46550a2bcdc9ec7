// The options of a run, as the user wrote them. They reach a CUDA program, which holds the model
// in its own process, through the environment.
#pragma once

#include <array>
#include <string>

namespace smx {

struct RunRequest {
  std::string model = "sc";
  std::string gpu = "k40";
  std::string set;  // KEY=VALUE pairs, with commas between.
  std::string rtl_sms;
  std::string threads = "1";
  std::string max_cycles;
  std::string stats;
  std::string wave;
};

struct RunOption {
  std::string RunRequest::*member;
  const char* flag;
  const char* variable;
  const char* value;
  const char* meaning;
};

inline constexpr std::array kRunOptions{
    RunOption{&RunRequest::model, "--model", "SMX_MODEL", "MODEL",
              "func (untimed), sc (SystemC), rtl (Verilated) or cosim (both in lock-step)"},
    RunOption{&RunRequest::gpu, "--gpu", "SMX_GPU", "GPU", "A preset, or FILE.toml"},
    RunOption{&RunRequest::set, "--set", "SMX_SET", "KEY=VALUE", "Change a setting; repeatable"},
    RunOption{&RunRequest::rtl_sms, "--rtl-sms", "SMX_RTL_SMS", "LIST",
              "With rtl or cosim, the SMs that are RTL, as in 0,2-4; the rest are SystemC"},
    RunOption{&RunRequest::threads, "--threads", "SMX_THREADS", "N", "Host threads that step SMs"},
    RunOption{&RunRequest::max_cycles, "--max-cycles", "SMX_MAX_CYCLES", "N",
              "Stop after N cycles of kernel time; with func, N warp instructions"},
    RunOption{&RunRequest::stats, "--stats", "SMX_STATS", "FILE.json", "Write every counter"},
    RunOption{&RunRequest::wave, "--wave", "SMX_WAVE", "FILE.fst",
              "Write the waveform of one SM, which then is RTL"},
};

// A variable that is unset or empty leaves the default.
RunRequest request_from_environment();
void export_request(const RunRequest& request);

// `smx run` learns how the runtime inside a program fared from letters appended to the file that
// this variable names, since a program may end in any way and with any status.
constexpr const char* kEventFileVariable = "SMX_EVENT_FILE";
enum class RunEvent : char { Started = 'S', Failed = 'F', Finished = 'E' };
void post(RunEvent event);

}  // namespace smx
