#include "core/decide/slice_choice.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace vnpu {
namespace {

SliceChoices those_that_hold(const Request& request, const Chip& chip, const ChipModel& model) {
  const std::uint64_t bytes = request.memory_on(chip.memory_bytes);
  std::vector<SliceChoice> choices;
  // Only nominal sizes count. Slices probably double on parts with twice the memory, but no document says so.
  for (const SliceTemplate& shape : model.templates) {
    if (shape.memory_bytes >= bytes) choices.push_back({shape, bytes});
  }
  if (choices.empty()) {
    return Refusal{
        RefusalKind::bad_request,
        fmt::format("cannot make a slice of {} on chip {}", format_bytes(bytes), chip.id),
        fmt::format("a {} has the templates {}", chip.name, list_templates(model)),
        fmt::format("ask for less, or unset {} for a memory limit on the chip", template_variable)};
  }
  return choices;
}

}  // namespace

std::string list_templates(const ChipModel& model) {
  std::vector<std::string> names;
  for (const SliceTemplate& shape : model.templates)
    names.push_back(fmt::format("{} ({})", shape.name, format_bytes(shape.memory_bytes)));
  return join(names);
}

std::uint64_t size_on_chip(const SliceTemplate& shape, const Chip& chip, const ChipModel& model) {
  const bool doubled = model.memory_bytes != 0 && chip.memory_bytes > model.memory_bytes * 3 / 2;
  return shape.memory_bytes * (doubled ? 2 : 1);
}

std::optional<Refusal> check_limit_in_slice(const Request& request, const std::string& template_name,
                                            std::uint64_t slice_bytes) {
  const std::uint64_t limit = request.memory_on(slice_bytes);
  if (limit <= slice_bytes) return std::nullopt;
  return Refusal{RefusalKind::bad_request,
                 fmt::format("cannot give {} in a {} slice", format_bytes(limit), template_name),
                 fmt::format("the slice has {}", format_bytes(slice_bytes)),
                 fmt::format("lower {}, or take a larger slice", memory_variable)};
}

SliceChoices choose_templates(const Request& request, const Chip& chip, const ChipModel* model) {
  const std::string& name = request.slice_template;
  const std::string what = fmt::format("cannot make the slice {} on chip {}", quote(name), chip.id);
  if (model == nullptr) {
    if (name != "auto" && request.memory.empty()) return std::vector{SliceChoice{.shape = {.name = name}}};
    return Refusal{RefusalKind::bad_request, what,
                   fmt::format("the template sizes of a {} are not known", quote(chip.name)),
                   fmt::format("name a template and no memory, or add the chip to {}", chip_table_file)};
  }
  if (model->templates.empty()) {
    return Refusal{
        RefusalKind::bad_request, what, fmt::format("a {} cannot be sliced", chip.name),
        fmt::format("unset {}, and use {} for a memory limit", template_variable, memory_variable)};
  }
  if (name == "auto") return those_that_hold(request, chip, *model);
  const SliceTemplate* shape = model->find(name);
  if (shape == nullptr) {
    return Refusal{RefusalKind::bad_request, what,
                   fmt::format("a {} has the templates {}", chip.name, list_templates(*model)),
                   fmt::format("put one of these, or auto, in {}", template_variable)};
  }
  const std::uint64_t size = size_on_chip(*shape, chip, *model);
  if (auto refusal = check_limit_in_slice(request, name, size)) return *refusal;
  return std::vector{SliceChoice{*shape, request.memory_on(size)}};
}

}  // namespace vnpu
