#include "cli/configure/engines/layer.hpp"

#include <algorithm>
#include <functional>

#include "core/base/files.hpp"

namespace vnpu::configure {

std::string Dialect::program_in(const Json& document, const std::string& name) const {
  const Json& value = lookup(document, below(entry(name), program));
  // Podman takes a list of candidates.
  const Json& first = value.is_array() && !value.empty() ? value.front() : value;
  return first.is_string() ? first.get<std::string>() : "";
}

Layer read_layer(const std::string& path, const Dialect& dialect) {
  Layer layer{.path = path, .dialect = dialect};
  try {
    layer.text = read_file(path, max_engine_file_bytes);
    if (layer.text) layer.document = parse_document(dialect.format, {path, *layer.text});
  } catch (const Error& error) {
    layer.problem = error;
  }
  return layer;
}

void add_drop_in_folder(Layers& layers, const std::string& folder, std::string_view ending,
                        const Dialect& dialect) {
  std::vector<std::string> names = list_directory(folder);
  const std::string ours = fmt::format("{}.conf", drop_in_stem);
  std::erase(names, ours);
  names.insert(std::ranges::lower_bound(names, ours), ours);
  for (const std::string& name : names) {
    const std::string path = fmt::format("{}/{}", folder, name);
    const auto status = stat_path(path);
    if (name.ends_with(ending) && !(status && S_ISDIR(status->st_mode)))
      layers.push_back(read_layer(path, dialect));
  }
}

bool is_our_drop_in(const Layer& layer) { return base_name(layer.path).starts_with(drop_in_stem); }

Json merged_entry(const Layers& layers, const std::string& name) {
  Json entry;
  for (const Layer& layer : layers) {
    if (!layer.entry(name).is_null()) entry.merge_patch(layer.entry(name));
  }
  return entry;
}

std::string merged_program(const Layers& layers, const std::string& name) {
  std::string last;
  for (const Layer& layer : layers) {
    if (std::string program = layer.dialect.program_in(layer.document, name); !program.empty())
      last = program;
  }
  return last;
}

std::string merged_default(const Layers& layers) {
  std::string last;
  for (const Layer& layer : layers) {
    if (!layer.default_name().empty()) last = layer.default_name();
  }
  return last;
}

std::vector<ProgramUse> uses_of_program(const Layers& layers, bool (*matches)(const std::string&)) {
  std::vector<ProgramUse> uses;
  for (const Layer& layer : layers) {
    std::erase_if(uses, [&](const ProgramUse& use) { return !lookup(layer.document, use.key).is_null(); });
    const std::function<void(const Json&, const KeyPath&)> visit = [&](const Json& value,
                                                                       const KeyPath& key) {
      if (value.is_string() && matches(value.get<std::string>())) uses.push_back({layer.path, key, value});
      if (!value.is_structured()) return;
      for (auto item = value.begin(); item != value.end(); ++item)
        visit(*item, value.is_object() ? below(key, {item.key()}) : key);
    };
    visit(layer.document, {});
  }
  return uses;
}

}  // namespace vnpu::configure
