#include "bench/output/fields.hpp"

#include <algorithm>
#include <cstdlib>
#include <ctime>

#include "bench/harness/system.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

using Value = decltype(Field::value);

Value if_known(double number) { return std::isfinite(number) ? Value(number) : Value(); }
Value if_positive(double number) { return number > 0 ? if_known(number) : Value(); }
Value if_given(const std::string& text) { return text.empty() ? Value() : Value(text); }

std::string utc_time() {
  std::array<char, 32> text{};
  const std::time_t seconds = std::time(nullptr);
  std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", std::gmtime(&seconds));
  return text.data();
}

std::string binding_of(const Cluster& cluster) {
  std::vector<std::string> places;
  for (const int rank : cluster.node_ranks.front())
    places.push_back(
        cat("rank ", rank, " on CPUs ", as_ranges(cluster.cpus[static_cast<std::size_t>(rank)])));
  return joined(places, "; ");
}

}  // namespace

double bytes_per_second(const Figures& figures) { return figures.moved_bytes / figures.seconds.value; }

double overlap(const Figures& figures) {
  if (figures.parts[kAlone] == 0) return format::kUnmeasured;
  return std::clamp(1 - figures.parts[kExposed] / figures.parts[kAlone], 0.0, 1.0);
}

Fields context_of(Machine& machine) {
  const Cluster& cluster = machine.cluster;
  const std::string governor =
      first_line(cat("/sys/devices/system/cpu/cpu", cluster.cpus[0].front(), "/cpufreq/scaling_governor"));
  double load = format::kUnmeasured;
  getloadavg(&load, 1);
  return {{format::kBenchVersionKey, std::size_t{format::kBenchVersion}},
          {"date", utc_time()},
          {"host_name", cluster.hosts.front()},
          {"hosts", joined(cluster.hosts, " ")},
          {"ranks", cluster.node_of.size()},
          {"mpi", if_given(machine.mpi_version)},
          {"topology", machine.topology.description},
          {"binding", binding_of(cluster)},
          {"cpu_governor", governor.empty() ? "unknown" : governor},
          {"load", if_known(load)},
          {"gpus", if_given(machine.gpus.description())},
          {"buffers", std::string(machine.options.reuse_buffers ? "reused" : "fresh")},
          {"buffer_kind",
           if_given(machine.options.group == "replay" ? machine.options.buffers.front().name() : "")}};
}

Fields fields_of(const Result& result) {
  const Case& of = *result.of;
  const Figures figures = result.has_time() ? result.figures : Figures();
  const Outcome outcome = result.figures.outcome;
  const auto when = [](bool applies, Value value) { return applies ? std::move(value) : Value(); };
  return {{"case", of.name},
          {"bytes", when(outcome != Outcome::kSkipped && of.rounds == 0, result.figures.bytes)},
          {"seconds", if_known(figures.seconds.value)},
          {"low_seconds", if_known(figures.seconds.low)},
          {"high_seconds", if_known(figures.seconds.high)},
          {"samples", when(result.has_time(), figures.samples)},
          {"bytes_per_second", if_positive(bytes_per_second(figures))},
          {"verified", when(outcome != Outcome::kSkipped && outcome != Outcome::kNothingToVerify,
                            outcome == Outcome::kVerified)},
          {"status", std::string(outcome == Outcome::kSkipped  ? "skipped"
                                 : outcome == Outcome::kFailed ? "failed"
                                                               : "ok")},
          {"note", if_given(result.text)},
          {"noisy", when(result.has_time(), figures.noisy || figures.oversubscribed)},
          {"link", if_given(of.link)},
          {"family", if_given(of.family)},
          {"from", if_given(of.from)},
          {"to", if_given(of.to)},
          {"operations_per_sample", when(result.has_time(), figures.operations)},
          {"messages_per_second", if_positive(figures.messages / figures.seconds.value)},
          {"overlap", if_known(overlap(figures))},
          {"alone_seconds", if_positive(figures.parts[kAlone])},
          {"pack_seconds", if_positive(figures.parts[kPack])},
          {"transfer_seconds", if_positive(figures.parts[kExchange])},
          {"unpack_seconds", if_positive(figures.parts[kUnpack])},
          {"recorded_seconds", if_known(of.recorded_seconds)}};
}

}  // namespace perfloom::bench
