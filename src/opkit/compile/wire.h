#pragma once

#include <sys/socket.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

// Values as bytes, between two programs on one machine. The runner is compiled with this file too,
// so it uses only the standard library. A struct takes part by having `static auto fields(auto&)`.

namespace shapewright::wire {

class Malformed : public std::runtime_error {
 public:
  Malformed() : std::runtime_error("the message is damaged") {}
};

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class Writer {
 public:
  std::string bytes;

  template <class T>
  void put(const T& value) {
    if constexpr (Plain<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      put(T::fields(value));
    }
  }
  void put(const std::string& text) {
    put(text.size());
    bytes += text;
  }
  template <class T>
  void put(const std::vector<T>& items) {
    put(items.size());
    for (const T& item : items) put(item);
  }
  template <class... T>
  void put(const std::tuple<T...>& parts) {
    std::apply([this](const auto&... part) { (this->put(part), ...); }, parts);
  }
  template <class... T>
  void put(const std::variant<T...>& choice) {
    put(choice.index());
    ((std::holds_alternative<T>(choice) ? put(*std::get_if<T>(&choice)) : void()), ...);
  }
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <class T>
  void get(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = take(1)[0] != 0;
    } else if constexpr (Plain<T>) {
      const std::string_view bytes = take(sizeof value);
      std::memcpy(&value, bytes.data(), bytes.size());
    } else {
      get_all(T::fields(value));
    }
  }
  void get(std::string& text) { text = take(count()); }
  template <class T>
  void get(std::vector<T>& items) {
    items.clear();
    for (std::size_t left = count(); left > 0; --left) items.push_back(next<T>());
  }
  template <class... T>
  void get(std::variant<T...>& choice) {
    const std::size_t index = count();
    if (index >= sizeof...(T)) throw Malformed();
    std::size_t at = 0;
    ((at++ == index ? void(choice.template emplace<T>(next<T>())) : void()), ...);
  }
  template <class... T>
  void get_all(const std::tuple<T&...>& parts) {
    std::apply([this](auto&... part) { (this->get(part), ...); }, parts);
  }
  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

 private:
  std::size_t count() { return next<std::size_t>(); }
  std::string_view take(std::size_t size) {
    if (size > rest_.size()) throw Malformed();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
};

template <class T>
std::string pack(const T& value) {
  Writer writer;
  writer.put(value);
  return std::move(writer.bytes);
}

/// Sends the length of `message`, then `message`. False if the other end has gone.
inline bool send_message(int socket, std::string_view message) {
  const std::string length = pack(message.size());
  for (std::string_view rest : {std::string_view(length), message}) {
    while (!rest.empty()) {
      const ssize_t sent = ::send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) return false;
      if (sent > 0) rest.remove_prefix(static_cast<std::size_t>(sent));
    }
  }
  return true;
}

}  // namespace shapewright::wire
