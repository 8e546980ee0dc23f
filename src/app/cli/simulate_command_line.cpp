#include "app/cli/command_line.h"
#include "layout/chips.h"
#include "simulate/chip_options.h"

namespace npuprof::inline app {
namespace {

template <class Value>
CLI::Option* add_choice(CLI::App& command, const std::string& name, Value& value,
                        const std::vector<std::pair<std::string, Value>>& choices,
                        const std::string& help) {
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto& choice : choices) words.push_back(choice.first);
  const auto choose = [&value, choices](const std::string& word) {
    for (const auto& choice : choices) {
      if (choice.first == word) value = choice.second;
    }
  };
  return command.add_option_function<std::string>(name, choose, help)
      ->transform(CLI::IsMember(words, CLI::ignore_case).description(""))
      ->type_name("WORD");
}

}  // namespace

CLI::App* add_simulate(CLI::App& app, std::filesystem::path& folder, simulate::Job& job) {
  using simulate::Collectives;
  using simulate::Execution;
  using simulate::Records;
  using simulate::StallCause;
  CLI::App* command = app.add_subcommand(
      "simulate", "Write generated captures of a transformer job, and the truth about them");
  command->add_option("DIR", folder, "A new or empty folder")->required()->type_name("");
  const auto add_number = [&](const char* name, auto& value, int least, int most, auto help) {
    command->add_option(name, value, help)
        ->check(CLI::Range(least, most).description(""))
        ->type_name("N");
  };
  std::vector<std::pair<std::string, const Chip*>> chip_choices;
  chip_choices.reserve(chips::kAll.size());
  for (const Chip& chip : chips::kAll) chip_choices.emplace_back(chip.simulated.option, &chip);
  add_choice(*command, "--chip", job.chip, chip_choices,
             simulate::chip_options().insert(chip_choices.front().first.size(), " (default)"));
  add_choice(*command, "--framework", job.framework,
             {{"pt", simulate::Framework::kTorch}, {"ms", simulate::Framework::kMindSpore}},
             "Write the folders of torch_npu (pt) or MindSpore (ms) around the captures");
  add_choice(*command, "--task-queue", job.has_task_queue, {{"on", true}, {"off", false}},
             "With --framework pt: whether launches go through torch_npu's queue (default: on)");
  add_choice(*command, "--job", job.serves, {{"train", false}, {"serve", true}},
             "train (default), or serve: one prefill step, then decode steps");
  add_choice(*command, "--execution", job.execution,
             {{"eager", Execution::kEager},
              {"graph", Execution::kStaticGraph},
              {"dynamic-graph", Execution::kDynamicGraph},
              {"replay", Execution::kReplay}},
             "eager (default), graph, dynamic-graph, or replay of a captured graph");
  command->add_flag("--captured-before", job.captures_unrecorded,
                    "With --execution replay: the recording starts after the graph's capture");
  command->add_flag("--unfused", job.is_unfused,
                    "Norms, rotary embedding and SwiGLU are runs of small kernels");
  command->add_flag("--experts", job.has_experts,
                    "With --job serve: each layer has experts on all ranks of its stage");
  add_choice(*command, "--collectives", job.collectives,
             {{"host", Collectives::kOnHost},
              {"aicpu", Collectives::kOnAiCpu},
              {"fused", Collectives::kFused}},
             "host (default), aicpu: driven by the AI CPU, or fused with matrix products");
  add_choice(*command, "--records", job.records,
             {{"current", Records::kCurrent}, {"old", Records::kOld}, {"oldest", Records::kOldest}},
             "current (default), old or oldest: the form of the AI CPU's and replays' records");
  add_number("--level", job.level, 0, 1, "Profiling level, 0 or 1 (default: 1)");
  add_number("--steps", job.steps, 1, 1'000'000, "Steps (default: 3)");
  add_number("--layers", job.layers, 1, 128, "Layers on each pipeline stage (default: 4)");
  add_number("--variants", job.variants, 1, 1'000'000,
             "Kernels take turns among this many names and shapes (default: 1)");
  add_number("--streams", job.streams, 1, 2'000, "Streams that run kernels (default: 1)");
  add_number("--frames", job.frames, 5, 1'000,
             "With --framework pt: the depth of a module's Python stack (default: 5)");
  add_number("--ranks", job.ranks, 1, 4096, "Captures to write, one for each rank (default: 2)");
  add_number("--ranks-per-host", job.ranks_per_host, 1, 16, "Ranks on each host (default: 8)");
  add_number("--tensor-parallel", job.tensor_parallel, 1, 16,
             "Ranks in a tensor-parallel group (default: 2 if that fits, or 1)");
  add_number("--pipeline-parallel", job.pipeline_parallel, 1, 64,
             "Pipeline stages (default: 1); the remaining factor of --ranks is data parallel");
  command->add_option("--seed", job.seed, "The same seed gives the same bytes (default: 1)")
      ->check(CLI::NonNegativeNumber.description(""))
      ->type_name("N");
  command->add_flag("--system", job.samples_system,
                    "Also sample memory traffic, links, CPUs and the host");
  command->add_flag("--all-sources", job.records_everything,
                    "--system, and all else that the chip records, such as each block");
  command->add_flag("--llc-capacity", job.samples_cache_capacity,
                    "--system, with the 310's cache sampled for capacity, not bandwidth");
  command->add_flag("--sample-cores", job.samples_cores,
                    "Read the cores' counters at intervals, not for each kernel");
  add_number("--sample-us", job.sample_interval_us, 10, 1'000'000,
             "The time between samples (default: 5000)");
  add_number("--slow-rank", job.slow_rank, 0, 4095, "Plant: this rank's kernels take longer");
  command->add_option("--slow-link", job.slow_link, "Plant: the link between two ranks is slow")
      ->delimiter(',')
      ->type_name("A,B");
  add_number("--stall-rank", job.stalling_rank, 0, 4095, "Plant: this rank's host stalls");
  add_number("--leak-rank", job.leaking_rank, 0, 4095, "Plant: this rank leaks device memory");
  add_number("--slow-rank-percent", job.slow_rank_percent, 101, 10'000,
             "Its kernels' time, of the usual (default: 130)");
  add_number("--slow-link-percent", job.slow_link_percent, 101, 10'000,
             "The slow link's time, of the usual (default: 400)");
  add_number("--stall-us", job.stall_us, 1, 100'000'000, "The length of a stall (default: 40000)");
  add_number("--stall-every", job.stall_every, 1, 1'000'000,
             "The steps from one stall to the next (default: 2)");
  add_choice(
      *command, "--stall-cause", job.stall_cause,
      {{"loader", StallCause::kDataLoader},
       {"gc", StallCause::kCollection},
       {"compile", StallCause::kCompilation},
       {"malloc", StallCause::kAllocation}},
      "What the stalling host does: loader, gc, compile or malloc (default: nothing recorded)");
  command
      ->add_option("--slow-steps", job.slow_steps,
                   "The first and last step in which the slow rank is slow")
      ->delimiter(',')
      ->type_name("A,B");
  add_number("--device-behind-us", job.device_behind_us, 0, 1'000,
             "Plant: each device's clock is this far behind its host's");
  add_number("--jitter-percent", job.jitter_percent, 0, 50,
             "Each task's time varies by up to this (default: 3)");
  add_number("--clock-skew-us", job.clock_skew_us, -2'000'000'000, 2'000'000'000,
             "Plant: each host's wall clock is this far ahead of the one before");
  command->footer(std::string("Example:\n  npuprof simulate run --ranks 8 --slow-rank 5\n\n") +
                  kExitHelp);
  return command;
}

}  // namespace npuprof::inline app
