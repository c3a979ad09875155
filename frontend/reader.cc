#include "frontend/reader.h"

#include <algorithm>
#include <mutex>

namespace inlet {
namespace {

using Clock = std::chrono::steady_clock;

constinit std::mutex readers_mutex;

std::vector<const Reader*>& Readers() {
  static auto* const readers = new std::vector<const Reader*>();
  return *readers;
}

}  // namespace

ReadJob::ReadJob(const LoadOptions& options, const ModelSignature& request)
    : options(options), request(request) {
  BeginStage("read");
}

void ReadJob::Note(const Diagnostic& note) const {
  if (options.note) options.note(note);
}

void ReadJob::BeginStage(std::string_view stage) {
  EndStage();
  stage_ = stage;
  start_ = Clock::now();
  if (options.progress) options.progress(stage, 0, 0);
}

void ReadJob::EndStage() {
  if (!stage_.empty() && options.report_time) options.report_time(stage_, Clock::now() - start_);
  stage_ = {};
}

void ReadJob::SplitOffStage(std::string_view stage, std::chrono::nanoseconds time) {
  if (time.count() > 0 && options.report_time) options.report_time(stage, time);
  start_ += time;
}

bool RegisterReader(std::unique_ptr<const Reader> reader) {
  const std::lock_guard lock(readers_mutex);
  Readers().push_back(reader.release());
  std::ranges::stable_sort(Readers(), {}, &Reader::name);
  return true;
}

std::vector<const Reader*> RegisteredReaders() {
  const std::lock_guard lock(readers_mutex);
  return Readers();
}

}  // namespace inlet
