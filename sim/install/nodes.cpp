#include "sim/install/nodes.hpp"

#include <pwd.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>

#include "abi/dcmi.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "sim/install/manifest.hpp"

namespace vnpu::sim {
namespace {

constexpr unsigned first_control_minor = 2000;
// The nodes belong to the driver's user, as on a real host, even where that account does not exist.
constexpr unsigned fallback_driver_user = 1001;

std::vector<std::string> control_names(const Model& model) {
  if (model.family == Family::ascend310b) {
    return {"davinci_manager",
            "davinci_manager_docker",
            "dvpp_cmdlist",
            "svm0",
            "ts_aisle",
            "upgrade",
            "sys",
            "vdec",
            "vpc",
            "pngd",
            "venc",
            "log_drv",
            "acodec",
            "ai",
            "ao",
            "vo",
            "hdmi"};
  }
  if (model.system_on_chip) return {"davinci_manager", "dvpp_cmdlist"};
  if (model.family == Family::ascend950)
    return {"davinci_manager", "hisi_hdc", "uburma/udma0", "uburma/udma1", "ummu/tid"};
  if (model.family == Family::ascend310p) return {"davinci_manager", "devmm_svm", "hisi_hdc", "dvpp_cmdlist"};
  return {"davinci_manager", "devmm_svm", "hisi_hdc"};
}

std::string slice_path(int id) { return fmt::format("/dev/vdavinci{}", id); }

}  // namespace

Nodes::Nodes(const Setup& setup) : mode_(setup.install_for_all ? 0666 : 0660) {
  const passwd* user = ::getpwnam("HwHiAiUser");
  owner_ = user != nullptr ? user->pw_uid : fallback_driver_user;
  group_ = user != nullptr ? user->pw_gid : fallback_driver_user;
  unsigned next_minor = first_control_minor;
  for (const std::string& name : control_names(*setup.model))
    fixed_.push_back({"/dev/" + name, next_minor++});
  for (const Chip& chip : setup.chips) {
    fixed_.push_back({fmt::format("/dev/davinci{}", setup.renumber ? chip.position : chip.id),
                      static_cast<unsigned>(chip.id)});
    for (int slot = 0; !setup.model->templates.empty() && slot < setup.model->slice_slots(); ++slot) {
      possible_slices_.push_back(static_cast<int>(dcmi::kFirstVdevId + dcmi::kVdevsPerChip * chip.id + slot));
    }
  }
}

void Nodes::announce() const {
  for (const Node& node : fixed_) manifest::announce(node.path);
  for (const int id : possible_slices_) manifest::announce(slice_path(id));
}

void Nodes::make_fixed(const std::vector<Chip>& chips) const {
  for (const Chip& chip : chips) set_chip(chip.id, chip.present);
  for (const Node& node : fixed_) {
    if (node.minor >= first_control_minor) make(node);
  }
}

void Nodes::set_chip(int id, bool exists) const {
  const Node& node = *std::ranges::find(fixed_, static_cast<unsigned>(id), &Node::minor);
  if (exists) {
    make(node);
  } else {
    ::unlink(node.path.c_str());
  }
}

void Nodes::set_slice(int id, bool exists) const {
  if (exists) {
    make({slice_path(id), static_cast<unsigned>(id)});
  } else {
    ::unlink(slice_path(id).c_str());
  }
}

void Nodes::make(const Node& node) const {
  const char* path = node.path.c_str();
  if (!stat_path(parent_path(node.path))) make_directories(parent_path(node.path), 0755);
  ::unlink(path);
  if (::mknod(path, S_IFCHR, makedev(node_major, node.minor)) != 0 || ::chown(path, owner_, group_) != 0 ||
      ::chmod(path, mode_) != 0) {
    throw os_error("make device node", node.path);
  }
}

}  // namespace vnpu::sim
