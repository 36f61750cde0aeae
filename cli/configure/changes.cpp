#include "cli/configure/changes.hpp"

#include <algorithm>

#include "cli/configure/host/host.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace vnpu::configure {
namespace {

using FileText = std::optional<std::string>;

bool program_exists(const std::string& program) {
  if (program.starts_with('/')) return stat_path(program).has_value();
  return !program.empty() && has_program(program);
}

Json values_of(const Layer& file, const FileText& text) {
  return parse_document(file.dialect.format, {file.path, text.value_or("")});
}

Layer with_text(Layer file, FileText text) {
  file.document = values_of(file, text);
  file.text = std::move(text);
  return file;
}

Layer with_settings(const Layer& file, const std::vector<Setting>& settings) {
  if (!file.text) return file;
  return with_text(file, edit_document(file.dialect.format, {file.path, *file.text}, settings));
}

// The default from before us, unless its runtime has been deleted since.
Json earlier_default(const Layer& file, const Json& original, const Dialect& then) {
  const std::string name = lookup_text(original, then.default_name);
  const bool deleted = !lookup(original, then.entry(name)).is_null() && file.entry(name).is_null();
  return name.empty() || deleted ? Json() : Json(name);
}

// The file as it was, or, if others have changed it since, with only our keys as they were.
Layer restored(const Layer& file, const FileRecord& record) {
  if (file.text == record.written) return with_text(file, record.original);
  const Dialect& dialect = file.dialect;
  // The file may have moved to another version since, with other names for its tables.
  const Dialect& then = record.dialect;
  const Json original = values_of(file, record.original);
  std::vector<Setting> settings;
  if (file.default_name() == runtime_name &&
      lookup(values_of(file, record.written), then.default_name) == runtime_name) {
    settings.push_back({dialect.default_name, earlier_default(file, original, then)});
  }
  if (is_our_program(file.program())) {
    const bool only_ours =
        lookup(file.document, dialect.runtimes).size() == 1 && lookup(original, then.runtimes).is_null();
    settings.push_back({only_ours ? dialect.runtimes : dialect.entry(), lookup(original, then.entry())});
  }
  if (lookup(file.document, podman_json_errors_key) ==
      lookup(values_of(file, record.written), podman_json_errors_key))
    settings.push_back({podman_json_errors_key, lookup(original, podman_json_errors_key)});
  return with_settings(file, settings);
}

bool holds_values(const Json& value) {
  return !value.is_object() || std::any_of(value.begin(), value.end(), holds_values);
}

Layer without_us(Layer file, const FileRecord* record) {
  if (record != nullptr) file = restored(file, *record);
  const std::string program = file.program();
  const bool uninstalled_since = record != nullptr && !program.empty() &&
                                 program == record->replaced_program && !program_exists(program);
  if (!is_our_program(program) && !uninstalled_since) return file;
  std::vector<Setting> settings{{file.dialect.entry(), nullptr}};
  if (is_our_drop_in(file))
    settings.insert(settings.end(),
                    {{file.dialect.default_name, nullptr}, {podman_json_errors_key, nullptr}});
  file = with_settings(file, settings);
  Json rest = file.document;
  rest.erase("version");
  return is_our_drop_in(file) && !holds_values(rest) ? with_text(file, std::nullopt) : file;
}

// A file that cannot be read stops a removal only if we may be in it.
bool concerns_removal(const Layer& file, const Records& records) {
  if (file.read_only) return false;
  if (!file.problem) return true;
  if (find_record(records, file.path) != nullptr || contains(file.text.value_or(""), "vnpu-runtime")) {
    throw Error(*file.problem);
  }
  return false;
}

void record_change(Records& records, const Layer& file, const std::string& written) {
  const FileRecord* earlier = find_record(records, file.path);
  const Layer original = earlier != nullptr ? restored(file, *earlier) : file;
  const std::string program = original.program();
  const bool existed =
      program_exists(program) || (earlier != nullptr && earlier->replaced_program == program);
  std::erase_if(records, [&](const FileRecord& record) { return lead_to_one_file(record.path, file.path); });
  records.push_back({file.path, file.dialect, original.text, written, existed ? program : ""});
}

std::vector<std::string> notes_on_adding(const Layers& layers, const Changes& changes) {
  std::vector<std::string> notes;
  const std::string replaced = merged_program(layers, runtime_name);
  if (!replaced.empty() && !is_our_program(replaced)) {
    notes.push_back(fmt::format("'ascend' was {}; --remove brings that back", replaced));
  }
  for (const FileChange& change : changes.files) {
    const std::string text = lower(change.before.value_or(""));
    if (contains(text, "ansible managed") || contains(text, "managed by") || contains(text, "do not edit")) {
      notes.push_back(
          fmt::format("{} says that another tool manages it; make the change there too", change.path));
    }
  }
  return notes;
}

}  // namespace

bool is_our_program(const std::string& path) { return base_name(path) == "vnpu-runtime"; }

Changes changes_to_add(const Layers& layers, const Proposal& proposal, Records records) {
  for (const Layer& file : layers) {
    if (file.problem) throw Error(*file.problem);
  }
  if (proposal.refusal) throw Error(*proposal.refusal);
  Changes changes;
  for (const auto& [file, settings, first_lines] : proposal.edits) {
    if (file.problem) throw Error(*file.problem);
    const std::string text =
        edit_document(file.dialect.format, {file.path, file.text.value_or(first_lines)}, settings);
    if (text == file.text) continue;
    record_change(records, file, text);
    changes.files.push_back({file.path, file.text, text});
  }
  changes.records = std::move(records);
  changes.notes = notes_on_adding(layers, changes);
  changes.notes.insert(changes.notes.end(), proposal.notes.begin(), proposal.notes.end());
  return changes;
}

Changes changes_to_remove(const Installation& installation, const Records& records, Reach reach) {
  Layers layers = installation.layers;
  Changes changes;
  for (const FileRecord& record : records) {
    if (std::ranges::any_of(layers,
                            [&](const Layer& file) { return lead_to_one_file(file.path, record.path); }))
      continue;
    if (reach == Reach::these_files) {
      changes.records.push_back(record);
    } else {
      layers.push_back(read_layer(record.path, record.dialect));
    }
  }
  std::erase_if(layers, [&](const Layer& file) { return !concerns_removal(file, records); });
  Layers after;
  for (const Layer& file : layers) after.push_back(without_us(file, find_record(records, file.path)));

  const bool entry_is_gone =
      merged_entry(after, runtime_name).is_null() && !merged_entry(layers, runtime_name).is_null();
  if (entry_is_gone && installation.service.flag({"default-runtime"}) == runtime_name) {
    throw Error(
        "cannot remove the runtime 'ascend'",
        "the service passes --default-runtime=ascend, and would not start without it",
        "take that flag out of the service first ('systemctl cat' shows where it is), and restart it");
  }
  for (std::size_t index = 0; index < layers.size(); ++index) {
    Layer& file = after[index];
    if (entry_is_gone && file.default_name() == runtime_name)
      file = with_settings(file, {{file.dialect.default_name, nullptr}});
    if (file.text != layers[index].text) changes.files.push_back({file.path, layers[index].text, file.text});
    for (const ProgramUse& use : uses_of_program({file}, is_our_program)) changes.other_uses.push_back(use);
  }
  if (const std::string program = merged_program(after, runtime_name);
      !changes.files.empty() && !program.empty()) {
    changes.notes.push_back(fmt::format("'ascend' is {} again{}", program,
                                        program_exists(program) ? "" : ", which does not exist"));
  }
  return changes;
}

std::string snippet_of(const Proposal& proposal) {
  if (!proposal.has_snippet) return "";
  const LayerEdit& edit = proposal.edits.front();
  return edit_document(edit.layer.dialect.format, {"the snippet", ""}, edit.settings);
}

}  // namespace vnpu::configure
