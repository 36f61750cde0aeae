#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace vnpu::limiter {

// This hash table maps addresses or handles to small values. It takes its memory from the kernel, since the
// program's allocator may be in any state around a fork. It has no destructor, because threads outlive exit
// handlers.
template <typename Value>
class AddressTable {
 public:
  [[nodiscard]] Value* find(std::uint64_t key) {
    const Link link = capacity_ == 0 ? none : link_to(key);
    return link == none ? nullptr : &nodes_[link].value;
  }

  // Returns the key's value, which is zeroed if the key is new, or null if the host has no memory.
  [[nodiscard]] Value* find_or_add(std::uint64_t key) {
    if (spare_ == none && !grow()) return nullptr;
    Link& link = link_to(key);
    if (link == none) {
      link = spare_;
      spare_ = nodes_[link].next;
      nodes_[link] = {key, Value{}, none};
    }
    return &nodes_[link].value;
  }

  std::optional<Value> take(std::uint64_t key) {
    if (capacity_ == 0) return std::nullopt;
    Link& link = link_to(key);
    if (link == none) return std::nullopt;
    const Value value = nodes_[link].value;
    remove(link);
    return value;
  }

  template <typename Predicate>
  void remove_if(Predicate predicate) {
    for (std::size_t bucket = 0; bucket < capacity_ * buckets_per_node; ++bucket) {
      for (Link* link = &buckets_[bucket]; *link != none;) {
        if (predicate(nodes_[*link].value)) {
          remove(*link);
        } else {
          link = &nodes_[*link].next;
        }
      }
    }
  }

  void clear() {
    if (capacity_ != 0) munmap(nodes_, bytes_for(capacity_));
    *this = {};
  }

 private:
  // A link is an index into the nodes. The first node is unused, so that 0 can end a chain.
  using Link = std::uint32_t;
  static constexpr Link none = 0;
  static constexpr std::size_t buckets_per_node = 4;

  struct Node {
    std::uint64_t key;
    Value value;
    Link next;
  };

  static std::size_t bytes_for(std::size_t capacity) {
    return capacity * (sizeof(Node) + buckets_per_node * sizeof(Link));
  }

  // The hash scatters regions of 2 MiB, but keeps neighbours within a region next to each other. Only small,
  // packed blocks come by the million, and this keeps them from costing a cache miss each.
  [[nodiscard]] std::size_t bucket_of(std::uint64_t key) const {
    constexpr std::uint64_t place_in_region = 0x1ffe00;
    constexpr std::uint64_t golden_ratio = 0x9e37'79b9'7f4a'7c15;
    const std::uint64_t region = (key >> 21) ^ ((key & 0x1ff) << 23);
    const std::uint64_t start = (region * golden_ratio) >> 32;
    return (start + ((key & place_in_region) >> 9)) & (capacity_ * buckets_per_node - 1);
  }

  // Returns the link that leads to the key, or else the link that ends the key's chain.
  [[nodiscard]] Link& link_to(std::uint64_t key) {
    Link* link = &buckets_[bucket_of(key)];
    while (*link != none && nodes_[*link].key != key) link = &nodes_[*link].next;
    return *link;
  }

  void remove(Link& link) {
    const Link removed = link;
    link = nodes_[removed].next;
    nodes_[removed].next = spare_;
    spare_ = removed;
  }

  // This runs only when every node is in use.
  [[gnu::noinline]] bool grow() {
    const std::size_t capacity = capacity_ == 0 ? 1024 : capacity_ * 2;
    if (capacity > UINT32_MAX) return false;
    void* memory =
        mmap(nullptr, bytes_for(capacity), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return false;

    AddressTable old = *this;
    capacity_ = capacity;
    nodes_ = static_cast<Node*>(memory);
    buckets_ = reinterpret_cast<Link*>(nodes_ + capacity);
    for (auto index = static_cast<Link>(capacity - 1); index != none; --index) {
      if (index < old.capacity_) nodes_[index] = old.nodes_[index];
      Link& chain = index < old.capacity_ ? buckets_[bucket_of(nodes_[index].key)] : spare_;
      nodes_[index].next = chain;
      chain = index;
    }
    old.clear();
    return true;
  }

  Node* nodes_ = nullptr;
  Link* buckets_ = nullptr;
  std::size_t capacity_ = 0;
  Link spare_ = none;
};

}  // namespace vnpu::limiter
