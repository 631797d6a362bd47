// Boost.Bloom behind a C interface. Every loop over keys is on this side of it, so that Boost's
// calls inline as they would in a C++ program.

#include <boost/bloom.hpp>
#include <boost/version.hpp>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <type_traits>

static_assert(BOOST_VERSION >= 109000, "bulk calls need Boost 1.90 or later");

namespace {

using std::size_t;
using std::uint64_t;

// The order of these two matches their namesakes in boost.rs.
enum class Input : int { integers, text, hashes };
enum class Layout : int { words32x8, words32x16, words64x4, words64x8, twice32x8 };

// Rust's &str.
struct Text {
  const char* start;
  size_t length;
};

struct TextHash {
  using Hash = boost::hash<std::string_view>;
  using is_avalanching = boost::hash_is_avalanching<Hash>;
  size_t operator()(Text text) const { return Hash{}({text.start, text.length}); }
};

struct AlreadyHashed {
  using is_avalanching = std::true_type;
  size_t operator()(uint64_t hash) const { return hash; }
};

}  // namespace

struct AnyFilter {
  virtual ~AnyFilter() = default;
  virtual void insert(bool bulk, const void* keys, size_t count) = 0;
  virtual void contains(bool bulk, const void* keys, size_t count, bool* answers) const = 0;
  virtual void clear() = 0;
  virtual size_t bytes() const = 0;
};

namespace {

template <class Key, class Hash, class Subfilter, size_t blocks = 1>
struct Filter final : AnyFilter {
  boost::bloom::filter<Key, blocks, Subfilter, 0, Hash> filter;

  Filter(size_t capacity, double rate) : filter(capacity, rate) {}

  [[gnu::flatten]] void insert(bool bulk, const void* keys, size_t count) override {
    auto first = static_cast<const Key*>(keys), last = first + count;
    if (bulk) {
      filter.insert(first, last);
    } else {
      for (; first != last; ++first) filter.insert(*first);
    }
  }

  [[gnu::flatten]] void contains(bool bulk, const void* keys, size_t count,
                                 bool* answers) const override {
    auto first = static_cast<const Key*>(keys), last = first + count;
    if (bulk) {
      filter.may_contain(first, last, [&](const Key&, bool answer) { *answers++ = answer; });
    } else {
      for (; first != last; ++first) *answers++ = filter.may_contain(*first);
    }
  }

  void clear() override { filter.clear(); }
  size_t bytes() const override { return filter.capacity() / 8; }
};

template <class Key, class Hash, class... Arguments>
AnyFilter* make(Layout layout, Arguments... arguments) {
  using namespace boost::bloom;
  switch (layout) {
    case Layout::words32x8:
      return new Filter<Key, Hash, fast_multiblock32<8>>(arguments...);
    case Layout::words32x16:
      return new Filter<Key, Hash, fast_multiblock32<16>>(arguments...);
    case Layout::words64x4:
      return new Filter<Key, Hash, fast_multiblock64<4>>(arguments...);
    case Layout::words64x8:
      return new Filter<Key, Hash, fast_multiblock64<8>>(arguments...);
    case Layout::twice32x8:
      return new Filter<Key, Hash, fast_multiblock32<8>, 2>(arguments...);
  }
  std::abort();
}

}  // namespace

extern "C" {

AnyFilter* boost_new(Input input, Layout layout, size_t capacity, double rate) noexcept {
  switch (input) {
    case Input::integers:
      return make<uint64_t, boost::hash<uint64_t>>(layout, capacity, rate);
    case Input::text:
      return make<Text, TextHash>(layout, capacity, rate);
    case Input::hashes:
      return make<uint64_t, AlreadyHashed>(layout, capacity, rate);
  }
  std::abort();
}

void boost_insert(AnyFilter* filter, bool bulk, const void* keys, size_t count) noexcept {
  filter->insert(bulk, keys, count);
}

void boost_contains(const AnyFilter* filter, bool bulk, const void* keys, size_t count,
                    bool* answers) noexcept {
  filter->contains(bulk, keys, count, answers);
}

void boost_clear(AnyFilter* filter) noexcept { filter->clear(); }
size_t boost_bytes(const AnyFilter* filter) noexcept { return filter->bytes(); }
void boost_delete(AnyFilter* filter) noexcept { delete filter; }
int boost_version() noexcept { return BOOST_VERSION; }
}
