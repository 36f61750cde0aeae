#include "cli/observe/surveyor.hpp"

#include <sys/wait.h>

namespace vnpu {

void Surveyor::start_driver() {
  machine_.reset();
  if (worker_) ::waitpid(worker_->pid, nullptr, WNOHANG);
  machine_ = std::make_unique<ThisHost>(config_);
  worker_ = machine_->driver.worker();
}

Survey Surveyor::look() {
  // A child that is stuck in the kernel module cannot be killed, and more of them would only pile up.
  const auto stuck = [&] {
    try {
      (void)machine_->driver.worker();
      return false;
    } catch (const Error&) {
      return worker_ && !has_ended(*worker_);
    }
  };
  if (!machine_ || (failed_ && !stuck())) start_driver();
  Survey survey = survey_host(machine_->host, scope_, reader_);
  failed_ = survey.driver_error.has_value();
  return survey;
}

}  // namespace vnpu
