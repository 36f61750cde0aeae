#include "core/request/spelling.hpp"

#include <algorithm>
#include <array>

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

// Returns no words for a name that cannot be meant for us, which keeps the check cheap for other containers.
Words words_of(const std::string& name) {
  if (name.size() > 3 * longest_name_checked) return {};
  const bool is_ascii = std::ranges::all_of(name, [](char letter) { return (letter & 0x80) == 0; });
  const std::string text = lower(is_ascii ? name : Setting{name, name}.tidy());
  if (!contains(text, "sc") && !contains(text, "end") && !contains(text, "npu")) return {};
  const auto parts = split(text, "_-./ \t\"'");
  return {parts.begin(), parts.end()};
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

// How many of the first words are ASCEND and VNPU, in either order.
std::size_t prefix_length(const Words& words) {
  const auto is_ascend = [&](std::size_t at) { return at < words.size() && resembles(words[at], "ascend"); };
  const auto is_vnpu = [&](std::size_t at) { return at < words.size() && resembles(words[at], "vnpu"); };
  if ((is_ascend(0) && is_vnpu(1)) || (is_vnpu(0) && is_ascend(1))) return 2;
  // Names that start with NPU_ belong to others, such as HAMi's NPU_PRIORITY.
  return is_ascend(0) || (!words.empty() && words[0] == "vnpu") ? 1 : 0;
}

bool means_option(const Words& words, const Option& option) {
  if (is_mistyped(words, option.variable)) return true;
  const std::size_t at = prefix_length(words);
  if (at == 0 || at == words.size()) return false;
  static const Words fillers{"limit", "limits", "size", "quota", "cap", "percent",
                             "name",  "mb",     "mib",  "gb",    "gib"};
  if (words.size() > at + 2 || (words.size() == at + 2 && std::ranges::count(fillers, words.back()) == 0))
    return false;
  // CANN has many variables that start with ASCEND_, so a missing word and a typo together are no near miss.
  const std::string& typed = words[at];
  if (at == 1) return is_short_for(typed, option.word) || typed == option.annotation_key;
  return resembles(typed, option.word) || resembles(typed, option.annotation_key);
}

const char* option_meant_by(const Words& words, const std::string& value) {
  for (const Option& option : known_options) {
    if (means_option(words, option)) return option.variable;
  }
  // Where the last word is missing, the value tells which one it is.
  if (words != Words{"ascend", "vnpu"}) return nullptr;
  const std::string text = lower(trim(value));
  if (text.starts_with("vir")) return template_variable;
  const bool is_amount = text.size() > 1 && text[0] >= '1' && text[0] <= '9';
  return is_amount ? memory_variable : nullptr;
}

// An empty value is unset, so that `-e NAME=` undoes an image's mistake. The same value under the right name
// loses nothing, and is common where a script passes its own variable on.
void refuse_if_it_matters(const Setting& typed, const char* variable, const Container& container) {
  if (typed.name == variable || trim(typed.value).empty() || value_in(container.env, variable) == typed.value)
    return;
  throw bad_request("cannot use the environment variable " + quote(typed.name),
                    fmt::format("it looks like a misspelling of {}, and would be ignored", variable),
                    fmt::format("write {}, or give the other an empty value", variable));
}

// Returns the key of an annotation that is meant to be one of ours, such as "memory" for
// "ascend.vnpu/memory".
std::optional<std::string> key_meant_for_us(const std::string& name) {
  const std::size_t slash = name.find('/');
  if (slash == std::string::npos) return std::nullopt;
  const Words domain = words_of(name.substr(0, slash));
  if (domain.size() != 2 || prefix_length(domain) != 2) return std::nullopt;
  return name.substr(slash + 1, name.find('.', slash) - slash - 1);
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
  if (name.size() > annotation_prefix.size() + key.size() && !container.pod) {
    throw bad_request(
        what, "it names a container of a pod, and only Kubernetes tells a runtime which container this is",
        "outside Kubernetes, as under 'podman kube play', set the container's environment variables instead");
  }
}

bool has_chips_by_other_means(const Container& container) {
  return container.env.contains(devices_variable) || !container.device_paths.empty() ||
         container.privileged || container.annotations.contains(std::string(annotation_prefix) + "devices");
}

}  // namespace

void check_spelling_of_devices(const Container& container) {
  for (const auto& [name, value] : container.env) {
    const Words words = words_of(name);
    if (words.empty()) continue;
    // Scripts that pass chips with --device use the shorter names for purposes of their own.
    const bool word_missing = words == Words{"ascend", "devices"} || words == Words{"ascend", "visible"};
    if (is_mistyped(words, devices_variable) || (word_missing && !has_chips_by_other_means(container)))
      refuse_if_it_matters({name, value}, devices_variable, container);
  }
  for (const auto& [name, value] : container.annotations) {
    const auto key = key_meant_for_us(name);
    if (key && resembles(lower(*key), "devices") && !trim(value).empty())
      check_annotation(name, *key, container);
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
    if (const auto key = key_meant_for_us(name); key && !trim(value).empty())
      check_annotation(name, *key, container);
  }
  return unknown;
}

bool may_ask_for_limits(const Container& container) {
  const auto is_limit = [](const auto& entry) {
    const Words words = words_of(entry.first);
    return !words.empty() &&
           (option_meant_by(words, entry.second) != nullptr || is_mistyped(words, quota_variable));
  };
  return std::ranges::any_of(container.env, is_limit) || container.mounts_over(npu_info_file) ||
         std::ranges::any_of(container.annotations,
                             [](const auto& entry) { return key_meant_for_us(entry.first).has_value(); });
}

}  // namespace vnpu
