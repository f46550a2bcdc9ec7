#include "tests/toolchain/ptx_runner.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "sc_models/functional/functional_device.h"
#include "toolchain/assembly/disassembler.h"
#include "toolchain/ptx_module.h"

namespace smx::test {
namespace {

constexpr const char* kInputs = "abce";

std::string split_input(char name) {
  return fmt::format("cvt.u32.u64 {0}32, {0}64; cvt.u16.u64 {0}16, {0}64;\n", name);
}

// Places the module's variables as the runtime does. Returns the constant bank's address.
uint64_t load_variables(const PtxModule& module, DeviceMemory& memory, TranslateOptions& options) {
  const uint64_t bank = memory.allocate(module.constant_bytes() + 1).value();
  for (const ModuleVariable& variable : module.variables()) {
    const uint64_t address = variable.space == Space::Constant
                                 ? bank + variable.bank_offset
                                 : memory.allocate(variable.bytes).value();
    options.addresses[variable.name] = address;
  }
  for (const ModuleVariable& variable : module.variables()) {
    memory.write(options.addresses[variable.name], variable.initial_value(options.addresses));
  }
  return bank;
}

Device& shared_device() {
  static const std::unique_ptr<Device> device =
      make_functional_device({}, {.max_cycles = 200'000'000});
  return *device;
}

bool agree(Case::Result kind, uint64_t x, uint64_t y) {
  const auto is_nan = [&](uint64_t bits) {
    return kind == Case::Result::Single ? std::isnan(std::bit_cast<float>(uint32_t(bits)))
                                        : std::isnan(std::bit_cast<double>(bits));
  };
  return x == y || (kind != Case::Result::Bits && is_nan(x) && is_nan(y));
}

}  // namespace

std::string Program::text() const {
  std::string text =
      kHeader + module + "\n.entry k(.param .u64 rows, .param .u32 count) " + directives + R"( {
    .reg .b64 row, a64, b64, c64, e64, d64, x64, y64;
    .reg .b32 id, a32, b32, c32, e32, d32, x32, y32;
    .reg .b16 a16, b16, c16, e16, d16;
    .reg .pred dp, p, q;
    mov.u32 x32, %ctaid.x; mov.u32 y32, %ntid.x; mov.u32 id, %tid.x;
    mad.lo.u32 id, x32, y32, id;
    ld.param.u32 x32, [count];
    setp.ge.u32 p, id, x32;
    @p ret;
    ld.param.u64 row, [rows];
    mad.wide.u32 row, id, 32, row;
    mov.b64 d64, 0; mov.b32 d32, 0; mov.b16 d16, 0; mov.pred dp, 0;
  )";
  for (unsigned i = 0; i < 4; ++i) {
    text += fmt::format("ld.global.b64 {}64, [row+{}]; ", kInputs[i], 8 * i);
    text += split_input(kInputs[i]);
  }
  return text + "{\n" + body + R"(
    }
    cvt.u64.u32 x64, d32; or.b64 d64, d64, x64;
    cvt.u64.u16 x64, d16; or.b64 d64, d64, x64;
    selp.b64 x64, 1, 0, dp; or.b64 d64, d64, x64;
    st.global.b64 [row], d64;
  })";
}

KernelImage Program::translate() const {
  TranslateOptions options;
  options.max_registers = max_registers;
  return PtxModule(text(), "test.ptx").translate("k", options);
}

std::vector<uint64_t> Program::run(const std::vector<Row>& rows) const {
  Device* device = &shared_device();
  DeviceMemory& memory = device->memory();
  std::vector<PtxSource> sources{{text(), "test.ptx"}};
  for (const std::string& other : linked) sources.push_back({kHeader + other, "other.ptx"});
  const PtxModule parsed(std::move(sources));
  TranslateOptions options;
  options.max_registers = max_registers;
  options.stack_bytes = stack_bytes;
  const uint64_t bank = load_variables(parsed, memory, options);
  const uint64_t address = upload(rows);

  Launch launch;
  launch.kernel = device->load(parsed.translate("k", options), bank);
  EXPECT_LE(launch.kernel->image.registers, max_registers);
  const uint32_t count = rows.size();
  launch.block.x = block;
  launch.grid.x = (count + block - 1) / block;
  launch.dynamic_shared_bytes = dynamic_shared_bytes;
  launch.parameters.resize(sizeof address + sizeof count);
  std::memcpy(launch.parameters.data(), &address, sizeof address);
  std::memcpy(launch.parameters.data() + sizeof address, &count, sizeof count);
  device->launch(std::move(launch));
  device->synchronize();

  std::vector<uint64_t> results(count);
  for (uint32_t i = 0; i < count; ++i) {
    std::memcpy(&results[i], memory.at(address + i * sizeof(Row)), sizeof(uint64_t));
  }
  memory.free(address);
  return results;
}

void Program::expect(unsigned threads, const std::function<uint64_t(uint32_t)>& expected) const {
  std::vector<Row> rows;
  std::vector<uint64_t> wanted;
  for (uint32_t id = 0; id < threads; ++id) {
    rows.push_back({id, id, id, id});
    wanted.push_back(expected(id));
  }
  EXPECT_EQ(run(rows), wanted) << body;
}

uint64_t upload_bytes(std::span<const std::byte> bytes) {
  DeviceMemory& memory = shared_device().memory();
  const uint64_t address = memory.allocate(bytes.size()).value();
  memory.write(address, bytes);
  return address;
}

std::vector<uint32_t> download(uint64_t address, size_t words) {
  std::vector<uint32_t> values(words);
  std::memcpy(values.data(), shared_device().memory().at(address), 4 * words);
  return values;
}

std::string fault_of(const Program& program, const std::vector<Row>& rows) {
  try {
    program.run(rows);
  } catch (const KernelFault& fault) {
    return fault.what();
  }
  return "";
}

std::string bare_module(const std::string& parameters, const std::string& body) {
  return fmt::format("{}.entry k({}) {{\n{}\n}}\n", kHeader, parameters, body);
}

std::string error_of(const std::string& text) {
  try {
    PtxModule(text, "test.ptx").translate("k", {});
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

int count(const KernelImage& kernel, const std::string& part) {
  int found = 0;
  for (uint32_t pc = 0; pc < kernel.code.size(); ++pc) {
    found += disassemble(decode(kernel.code[pc]), pc).find(part) != std::string::npos ? 1 : 0;
  }
  return found;
}

void check(const Case& instruction, const std::vector<Row>& rows) {
  const auto check_rows = [&](const std::string& body, const std::vector<Row>& inputs) {
    const std::vector<uint64_t> results = Program{.body = body, .block = 128}.run(inputs);
    for (size_t i = 0; i < inputs.size(); ++i) {
      const auto [a, b, c, e] = inputs[i];
      const uint64_t expected = instruction.expected(a, b, c, e);
      if (agree(instruction.result, results[i], expected)) continue;
      ADD_FAILURE() << fmt::format("{}\nof {:#x}, {:#x}, {:#x}, {:#x} gives {:#x}, not {:#x}", body,
                                   a, b, c, e, results[i], expected);
      return false;
    }
    return true;
  };
  constexpr unsigned kSamples = 30;
  bool passed = check_rows(instruction.body, rows);
  for (unsigned sample = 0; sample < kSamples && passed; ++sample) {
    const Row& row = rows[(sample * 7919 + instruction.body.size()) % rows.size()];
    const unsigned literals = sample % 15 + 1;
    std::string body;
    for (unsigned i = 0; i < 4; ++i) {
      if ((literals >> i & 1) == 0) continue;
      body += fmt::format("mov.b64 {}64, {:#x}; {}", kInputs[i], row[i], split_input(kInputs[i]));
    }
    passed = check_rows(body + instruction.body, {row});
  }
}

std::vector<Row> make_rows(const std::vector<uint64_t>& edges, unsigned count,
                           const std::function<uint64_t()>& random) {
  std::vector<Row> rows;
  for (const uint64_t a : edges) {
    for (const uint64_t b : edges) {
      const size_t n = rows.size();
      rows.push_back({a, b, edges[(n + n / 7) % edges.size()], edges[n / 3 % edges.size()]});
    }
  }
  for (unsigned i = 0; i < count; ++i) rows.push_back({random(), random(), random(), random()});
  return rows;
}

}  // namespace smx::test
