#include "core/request/spelling.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "core/base/text.hpp"
#include "core/request/request.hpp"

namespace vnpu {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t longest_name_checked = 64;

// Each of these variables is ASCEND_VNPU_ and one word, and each has an annotation.
struct Option {
  const char* variable;
  const char* word;
  const char* annotation_key;
};

constexpr std::array<Option, 6> known_options{{{template_variable, "specs", "template"},
                                               {memory_variable, "memory", "memory"},
                                               {compute_variable, "compute", "compute"},
                                               {weight_variable, "weight", "weight"},
                                               {priority_variable, "priority", "priority"},
                                               {pool_variable, "pool", "pool"}}};

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) != 0;
}

bool is_letter_or_digit(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
}

// Returns no words for a name that cannot be meant for us, which keeps the check cheap for other containers.
Words words_of(const std::string& name) {
  if (name.size() > 3 * longest_name_checked) return {};
  const bool is_ascii = std::ranges::all_of(name, [](char letter) { return (letter & 0x80) == 0; });
  std::string text = lower(is_ascii ? name : to_half_width(name));
  constexpr std::array<std::string_view, 6> traces{"sc", "end", "npu", "nup", "pnu", "nvpu"};
  if (std::ranges::none_of(traces, [&](std::string_view trace) { return contains(text, trace); })) return {};
  // Pasted names carry invisible characters and typographic dashes, so any other byte parts two words.
  std::ranges::replace_if(text, std::not_fn(is_letter_or_digit), ' ');
  // These words are often written together with the next or the last one.
  text = replace_all(replace_all(text, "vnpu", " vnpu "), "limit", " limit");
  text = replace_all(replace_all(replace_all(text, "maximum", "max"), "max", " max "), "size", " size");
  const auto parts = split(text, " ");
  // A line of a script or a Dockerfile may have been pasted whole.
  const bool has_command =
      !parts.empty() && is_among(parts.front(), {"export", "env", "e"}) && contains(name, " ");
  return {parts.begin() + (has_command ? 1 : 0), parts.end()};
}

// Whether at most one letter is wrong, missing or extra, or two neighbours are swapped.
bool is_one_typo_from(std::string_view typed, std::string_view word) {
  while (!typed.empty() && !word.empty() && typed.front() == word.front()) {
    typed.remove_prefix(1);
    word.remove_prefix(1);
  }
  while (!typed.empty() && !word.empty() && typed.back() == word.back()) {
    typed.remove_suffix(1);
    word.remove_suffix(1);
  }
  const bool swapped = typed.size() == 2 && word.size() == 2 && typed[0] == word[1] && typed[1] == word[0];
  return swapped || (typed.size() <= 1 && word.size() <= 1);
}

bool is_short_for(std::string_view typed, std::string_view word) {
  // A plural keeps its ending, as in OPTS.
  if (typed.size() > 3 && typed.ends_with('s') && word.ends_with('s')) typed.remove_suffix(1);
  return typed.size() >= 3 && word.starts_with(typed);
}

bool resembles(const std::string& typed, const std::string& word) {
  if (is_short_for(typed, word) || is_one_typo_from(typed, word)) return true;
  return word.size() >= 6 && typed.size() >= 5 && typed.front() == word.front() && closest(typed, {word});
}

std::string without_separators(const Words& words) { return join(words, ""); }

// Whether the words spell the variable with mistakes, but with none of them left out.
bool is_mistyped(const Words& typed, const char* variable) {
  const Words right = words_of(variable);
  return is_one_typo_from(without_separators(typed), without_separators(right)) ||
         std::ranges::equal(typed, right, resembles);
}

// This is a name with the words ASCEND and VNPU taken out.
struct NameParts {
  bool has_ascend = false;
  bool has_vnpu = false;
  Words rest;
};

NameParts take_apart(const Words& words) {
  const auto is_vnpu = [](const std::string& word) {
    return std::ranges::is_permutation(word, std::string_view("vnpu"));
  };
  // Others' names may end in ASCEND or in something like it, so alone it counts only as the first word.
  const bool in_any_order = std::ranges::any_of(words, is_vnpu);
  // Without ASCEND, a name with NPU or VGPU belongs to others, as HAMi's NPU_PRIORITY does.
  const bool is_beside_ascend =
      words.size() > 1 && (resembles(words[0], "ascend") || resembles(words[1], "ascend"));
  NameParts parts;
  for (const std::string& word : words) {
    if ((in_any_order || parts.rest.empty()) && resembles(word, "ascend")) {
      parts.has_ascend = true;
    } else if (is_vnpu(word) || (is_beside_ascend && resembles(word, "vnpu"))) {
      parts.has_vnpu = true;
    } else {
      parts.rest.push_back(word);
    }
  }
  return parts;
}

// People add these words to the name of a limit.
bool is_filler(const std::string& word) {
  return is_one_typo_from(word, "limit") ||
         is_among(word, {"max", "size", "quota", "cap", "percent", "pct", "name", "mb", "mib", "gb", "gib"});
}

// The words that say what is asked for. Beside VNPU more words are fillers, since nobody else uses that word.
Words subject_of(NameParts parts) {
  std::erase_if(parts.rest, is_filler);
  if (!parts.has_vnpu) return parts.rest;
  std::erase_if(parts.rest, [](const std::string& word) {
    return word.size() == 1 ||
           is_among(word, {"gi", "mi", "bytes", "fraction", "ratio", "share", "class", "level", "total",
                           "device", "chip", "rt", "visible", "com", "io"});
  });
  return parts.rest;
}

bool means_option(const NameParts& parts, const std::string& typed, const Option& option) {
  // CANN has many variables that start with ASCEND_, so a missing VNPU and a typo together are no near miss.
  if (!parts.has_vnpu)
    return parts.has_ascend && (is_short_for(typed, option.word) || typed == option.annotation_key);
  return resembles(typed, option.word) || resembles(typed, option.annotation_key) ||
         (option.variable == std::string_view(memory_variable) && is_among(typed, {"hbm", "vram"}));
}

const char* option_meant_by(const Words& words, const std::string& value) {
  if (words.empty()) return nullptr;
  const NameParts parts = take_apart(words);
  const Words subject = subject_of(parts);
  for (const Option& option : known_options) {
    const auto means_it = [&](const std::string& word) { return means_option(parts, word, option); };
    if (is_mistyped(words, option.variable) || (!subject.empty() && std::ranges::all_of(subject, means_it)))
      return option.variable;
  }
  // Where the last word is missing, the value tells which one it is.
  if (!parts.has_ascend || std::ranges::count(words, "vnpu") == 0 ||
      !std::ranges::all_of(parts.rest, is_filler))
    return nullptr;
  const std::string text = lower(trim(value));
  if (text.starts_with("vir")) return template_variable;
  const bool is_amount = text.size() > 1 && text[0] >= '1' && text[0] <= '9';
  return is_amount ? memory_variable : nullptr;
}

bool has_chips_by_other_means(const Container& container) {
  return container.env.contains(devices_variable) || !container.device_paths.empty() ||
         container.privileged || container.annotations.contains(std::string(annotation_prefix) + "devices");
}

bool means_devices(const Words& words, const Container& container) {
  if (words.empty()) return false;
  if (is_mistyped(words, devices_variable) || std::ranges::is_permutation(words, words_of(devices_variable)))
    return true;
  // Scripts that pass chips with --device use the shorter names for purposes of their own.
  if (has_chips_by_other_means(container)) return false;
  const NameParts parts = take_apart(words);
  return words == Words{"ascend", "devices"} || words == Words{"ascend", "visible"} ||
         (std::ranges::count(words, "vnpu") != 0 && subject_of(parts) == Words{"devices"});
}

// An empty value is unset, so that `-e NAME=` undoes an image's mistake.
bool is_unset(const Setting& typed) { return typed.value.size() <= max_value_bytes && !typed.is_set(); }

// The same value under the right name loses nothing, and is common where a script passes its own variable on.
bool would_be_lost(const Setting& typed, const char* variable, const Container& container) {
  return !is_unset(typed) && value_in(container.env, variable) != typed.value;
}

void refuse_if_it_matters(const Setting& typed, const char* variable, const Container& container) {
  if (!would_be_lost(typed, variable, container)) return;
  throw bad_request("cannot use the environment variable " + quote(typed.name),
                    fmt::format("it looks like a misspelling of {}, and would be ignored", variable),
                    fmt::format("write {}, or give the other an empty value", variable));
}

// This is for an annotation outside our domain, such as "vnpu/memory", or one with a variable's name.
void refuse_annotation_if_it_matters(const Setting& typed, const char* variable, const Container& container) {
  const auto* option = std::ranges::find(known_options, std::string_view(variable), &Option::variable);
  const std::string right = fmt::format("{}{}", annotation_prefix,
                                        option == known_options.end() ? "devices" : option->annotation_key);
  if (!would_be_lost(typed, variable, container) || value_in(container.annotations, right) == typed.value)
    return;
  throw bad_request("cannot use the annotation " + quote(typed.name),
                    fmt::format("it looks like a misspelling of {}, and would be ignored", right),
                    fmt::format("write {}, or give the other an empty value", right));
}

// Returns the key of an annotation that is meant to be one of ours, such as "memory" for
// "ascend.vnpu/memory".
std::optional<std::string> key_meant_for_us(const std::string& name) {
  const std::size_t slash = name.find('/');
  if (slash == std::string::npos) return std::nullopt;
  const Words domain = words_of(name.substr(0, slash));
  const auto spells = [&](const char* first, const char* second) {
    return std::ranges::equal(domain, Words{first, second}, resembles);
  };
  if (domain.size() != 2 || !(spells("vnpu", "ascend") || spells("ascend", "vnpu"))) return std::nullopt;
  return name.substr(slash + 1, name.find('.', slash) - slash - 1);
}

bool can_name_a_container(std::string_view name) {
  return !name.empty() &&
         std::ranges::all_of(name, [](char letter) { return is_letter_or_digit(letter) || letter == '-'; });
}

void check_annotation(const std::string& name, const std::string& key, const Container& container) {
  Words keys{"devices"};
  for (const Option& option : known_options) keys.emplace_back(option.annotation_key);
  const std::string what = "cannot use the annotation " + quote(name);
  if (!name.starts_with(annotation_prefix) || std::ranges::count(keys, key) == 0) {
    throw bad_request(what, "it is not one of ours",
                      fmt::format("after {} write {} (in a pod, with .CONTAINER if you like)",
                                  annotation_prefix, join(keys)));
  }
  const std::size_t dot = annotation_prefix.size() + key.size();
  if (name.size() == dot) return;
  if (!container.pod) {
    throw bad_request(
        what, "it names a container of a pod, and only Kubernetes tells a runtime which container this is",
        "outside Kubernetes, as under 'podman kube play', set the container's environment variables instead");
  }
  if (!can_name_a_container(name.substr(dot + 1))) {
    throw bad_request(what, fmt::format("no container of a pod can be named {}", quote(name.substr(dot + 1))),
                      "end it with the container's name, in lower-case letters, digits and hyphens");
  }
}

}  // namespace

void check_spelling_of_devices(const Container& container) {
  for (const auto& [name, value] : container.env) {
    if (means_devices(words_of(name), container))
      refuse_if_it_matters({name, value}, devices_variable, container);
  }
  for (const auto& [name, value] : container.annotations) {
    if (const auto key = key_meant_for_us(name)) {
      if (resembles(lower(*key), "devices") && !is_unset({name, value}))
        check_annotation(name, *key, container);
    } else if (means_devices(words_of(name), container)) {
      refuse_annotation_if_it_matters({name, value}, devices_variable, container);
    }
  }
}

std::vector<Advice> check_spelling_of_options(const Container& container) {
  constexpr std::size_t most_advice = 8;
  std::vector<Advice> unknown;
  for (const auto& [name, value] : container.env) {
    const Words words = words_of(name);
    if (words.empty()) continue;
    for (const char* variable : {options_variable, mounts_variable, quota_variable}) {
      if (is_mistyped(words, variable)) refuse_if_it_matters({name, value}, variable, container);
    }
    if (const char* variable = option_meant_by(words, value)) {
      refuse_if_it_matters({name, value}, variable, container);
    } else if (name.starts_with("ASCEND_VNPU_") && !trim(value).empty() && unknown.size() < most_advice) {
      unknown.push_back(
          {fmt::format("the environment variable {} is not one of ours, and was ignored", quote(name)),
           "see 'man vnpu-runtime' for those that are"});
    }
  }
  for (const auto& [name, value] : container.annotations) {
    if (const auto key = key_meant_for_us(name)) {
      if (!is_unset({name, value})) check_annotation(name, *key, container);
    } else if (const char* variable = option_meant_by(words_of(name), value)) {
      refuse_annotation_if_it_matters({name, value}, variable, container);
    }
  }
  return unknown;
}

bool may_ask_for_limits(const Container& container) {
  const auto is_limit = [](const auto& entry) {
    const Words words = words_of(entry.first);
    return !words.empty() &&
           (option_meant_by(words, entry.second) != nullptr || is_mistyped(words, quota_variable));
  };
  const auto is_our_annotation = [&](const auto& entry) {
    return key_meant_for_us(entry.first).has_value() || is_limit(entry);
  };
  return std::ranges::any_of(container.env, is_limit) || container.mounts_over(npu_info_file) ||
         std::ranges::any_of(container.annotations, is_our_annotation);
}

}  // namespace vnpu
