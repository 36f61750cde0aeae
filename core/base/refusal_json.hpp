#pragma once

#include "core/base/error.hpp"
#include "core/base/json.hpp"

// A refusal as it is stored, so that whoever reports it later need not take its line apart.
namespace vnpu {

[[nodiscard]] inline Json refusal_to_json(const Refusal& refusal) {
  return {{"kind", name_of(refusal.kind)},
          {"what", refusal.what},
          {"cause", refusal.cause},
          {"fix", refusal.fix}};
}

[[nodiscard]] inline Refusal refusal_from_json(const Json& stored) {
  Refusal refusal{.what = text_member(stored, "what"),
                  .cause = text_member(stored, "cause"),
                  .fix = text_member(stored, "fix")};
  for (const RefusalKind kind : {RefusalKind::bad_request, RefusalKind::no_room, RefusalKind::not_allowed}) {
    if (text_member(stored, "kind") == name_of(kind)) refusal.kind = kind;
  }
  return refusal;
}

}  // namespace vnpu
