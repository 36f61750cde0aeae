#pragma once

#include "cli/doctor/report.hpp"
#include "cli/observe/survey.hpp"
#include "core/discover/read_request.hpp"

// Tries, on an idle chip, what we rely on and no document of the driver settles.
namespace vnpu::doctor {

// `chip` is -1 for any idle one, and `cann` empty for the usual folders.
[[nodiscard]] Report exercise_driver(int chip, const std::string& cann);

// A lease that this process holds. If the process is killed, it is reclaimed like any other.
class Reservation {
 public:
  Reservation(const HostHandles& host, const std::vector<int>& chips, const std::string& slice_template = "");
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

  [[nodiscard]] const Lease& lease() const { return lease_; }

 private:
  const HostHandles& host_;
  Lease lease_;
};

// Records a behaviour as seen, or as one that we got wrong.
void expect(Report& report, const char* check, bool held, const std::string& expectation,
            const std::string& otherwise);

// `chips` are those that must enter a container together.
void exercise_sharing(const HostHandles& host, const std::vector<int>& chips, bool shared, Report& report);
void exercise_memory(const HostHandles& host, const std::vector<int>& chips, const std::string& cann_library,
                     Report& report);
void exercise_compute(const HostHandles& host, const std::vector<int>& chips, bool shared,
                      const std::string& cann_library, Report& report);
void exercise_slices(const Config& config, const Chip& chip, Report& report);

}  // namespace vnpu::doctor
