// The order of the toolchain's passes.
#include "toolchain/ptx_module.h"

#include <algorithm>

#include "arch/error.h"
#include "arch/lanes.h"
#include "toolchain/backend/backend.h"
#include "toolchain/ir/flow.h"
#include "toolchain/lowering/lowering.h"
#include "toolchain/optimizer/passes.h"

namespace smx {
namespace {

using namespace ptx;

// The most that a thread may have, if as many blocks as the launch bounds ask are to fit an SM.
uint32_t register_limit(const Routine& kernel, const TranslateOptions& options) {
  constexpr uint32_t kFewest = 16;
  constexpr uint64_t kWarpForEachScheduler = 4 * kWarpSize;
  uint64_t limit = std::min<uint32_t>(options.max_registers, kZeroRegister);
  if (kernel.max_registers != 0) limit = std::min<uint64_t>(limit, kernel.max_registers);
  if (kernel.max_threads != 0) {
    const uint64_t wanted = round_up(kernel.max_threads, kWarpSize) * kernel.min_blocks;
    const uint64_t threads = std::min<uint64_t>(wanted, options.sm_threads);
    const uint64_t share = options.sm_registers / round_up(threads, kWarpForEachScheduler);
    limit = std::min(limit, share - share % options.register_granule);
  }
  return std::max<uint32_t>(limit, kFewest);
}

void optimize(Graph& graph) {
  arrange(graph);
  unify_back_edges(graph);
  build_ssa(graph);
  infer_address_spaces(graph);
  simplify(graph, false);
  arrange(graph);
  remove_dead_code(graph);
  simplify(graph, true);
  arrange(graph);
  remove_dead_code(graph);
  plan_convergence(graph);
}

void generate(Graph& graph, RegisterBudget budget, KernelImage& image) {
  const bool meetings = has_meetings(graph);
  const uint32_t reserved = meetings ? kMeetingRegisters : 0;
  image.literals = legalize(graph);
  budget.most -= reserved;
  schedule_values(graph, budget);
  split_wide_adds(graph);
  const uint32_t registers = allocate_registers(graph, budget, kTruePredicate - (meetings ? 1 : 0));
  predicate_branches(graph);
  schedule_registers(graph);
  emit_code(graph, registers, image);
  image.registers = std::max(registers + reserved, 1U);
  image.local_bytes = graph.local_bytes;
}

}  // namespace

struct PtxModule::Contents : Module {};

void ModuleVariable::Pointer::fill_in(std::vector<std::byte>& value, uint64_t address) const {
  for (unsigned i = 0; i < bytes; ++i) {
    value[offset + i] = std::byte((address + addend) >> 8 * (first_byte + i));
  }
}

std::vector<std::byte> ModuleVariable::initial_value(const VariableAddresses& addresses) const {
  std::vector<std::byte> value = initial;
  for (const Pointer& pointer : pointers) pointer.fill_in(value, addresses.at(pointer.variable));
  return value;
}

PtxModule::PtxModule(std::string text, std::string origin)
    : PtxModule(std::vector<PtxSource>{{std::move(text), std::move(origin)}}) {}

PtxModule::PtxModule(std::vector<PtxSource> sources) : contents_(std::make_shared<Contents>()) {
  if (sources.empty()) throw Error("there is no PTX to link");
  for (PtxSource& source : sources) contents_->sources.push_back({std::move(source), {}, {}});
  parse_module(*contents_);
}

PtxModule::~PtxModule() = default;
PtxModule::PtxModule(PtxModule&&) noexcept = default;
PtxModule& PtxModule::operator=(PtxModule&&) noexcept = default;

unsigned PtxModule::target() const { return contents_->target; }
const std::vector<ModuleVariable>& PtxModule::variables() const { return contents_->variables; }
uint32_t PtxModule::constant_bytes() const { return contents_->constant_bytes; }

std::vector<std::string> PtxModule::kernel_names() const {
  std::vector<std::string> names;
  for (const Routine& routine : contents_->routines) {
    if (routine.is_kernel && routine.body) names.push_back(routine.linked_name);
  }
  return names;
}

const std::string* PtxModule::kernel_at(uint64_t address) const {
  const Routine* routine = contents_->routine_at(address);
  return routine != nullptr && routine->is_kernel && routine->body ? &routine->linked_name
                                                                   : nullptr;
}

std::string PtxModule::linked_name(size_t source, std::string_view name) const {
  const Module& module = *contents_;
  const Routine* routine = module.routine(module.sources.at(source), name);
  if (routine != nullptr) return routine->linked_name;
  const Declaration* variable = module.declaration(module.sources.at(source), name);
  return variable != nullptr && variable->variable ? module.variables[*variable->variable].name
                                                   : std::string(name);
}

KernelImage PtxModule::translate(std::string_view kernel, const TranslateOptions& options) const {
  const Module& module = *contents_;
  const auto index = module.kernels.find(kernel);
  if (index == module.kernels.end()) {
    throw Error("{}: there is no kernel '{}'", module.sources[0].origin, kernel);
  }
  const Routine* routine = &module.routines[index->second];
  KernelImage image;
  image.name = kernel;
  image.origin = routine->source->origin;
  image.origin_text = {contents_, &routine->source->text};
  image.cuda_files = module.files;
  image.max_block_threads = routine->max_threads;
  Graph graph = lower_kernel(module, *routine, options, image);
  try {
    optimize(graph);
    generate(graph,
             {.most = register_limit(*routine, options),
              .free = options.sm_registers / options.sm_threads,
              .granule = options.register_granule},
             image);
  } catch (const Error& error) {
    throw Error("{}:{}: {}: {}", routine->source->origin, routine->line, kernel, error.what());
  }
  return image;
}

}  // namespace smx
