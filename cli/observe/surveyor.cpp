#include "cli/observe/surveyor.hpp"

namespace vnpu {

Survey Surveyor::look() {
  Survey survey = survey_host(machine_.host, scope_, reader_);
  if (survey.driver_error) machine_.driver.restart();
  return survey;
}

}  // namespace vnpu
