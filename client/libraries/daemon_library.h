// A library of a daemon, or of the workers on a queue, for the reader.
#pragma once

#include <functional>
#include <string>

#include "glyphd/client.h"
#include "glyphd/reader_library.h"

namespace glyphd::reader {

class DaemonLibrary final : public Library {
 public:
  // `filter` narrows every question. `before_first_use` may be empty; it can create the library.
  DaemonLibrary(client::Channel& channel, std::string name, client::Filter filter,
                std::function<void()> before_first_use = {})
      : channel_(channel), name_(std::move(name)), filter_(std::move(filter)), prepare_(std::move(before_first_use)) {}

  std::unique_ptr<Version> Pin() override;
  void Amend(const Amendment& amendment) override { channel_.Call(client::Amend(name_, amendment)); }

 private:
  client::Channel& channel_;
  std::string name_;
  client::Filter filter_;
  std::function<void()> prepare_;
};

}  // namespace glyphd::reader
