// The files of a data directory.
#pragma once

#include <filesystem>
#include <list>
#include <string>
#include <vector>

#include "engine/store/library_file.h"

namespace glyphd {

// For one thread at a time. A member that changes a file has done so durably when it returns; one that throws
// std::bad_alloc, or Error (kStorage) with the file's name, has changed nothing.
class DataDirectory {
 public:
  // Makes the directory where needed, and holds its lock from now on. All that it makes is for its owner alone.
  explicit DataDirectory(const std::filesystem::path& path);

  [[nodiscard]] std::vector<std::string> Names() const;
  [[nodiscard]] bool Holds(const std::string& name) const;

  // Throws Error (kBusy) while another program has the file open.
  [[nodiscard]] Snapshot Load(const std::string& name) const;
  void Create(const std::string& name, const Snapshot& library);
  void Save(const std::string& name, const Snapshot& stored, const Snapshot& library, const Edits& edits);
  void Remove(const std::string& name);

 private:
  class Descriptor {
   public:
    Descriptor(const std::filesystem::path& path, int flags);
    ~Descriptor();
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;

    [[nodiscard]] bool TryLock() const;
    void Sync() const;

   private:
    int number_;
  };

  struct OpenFile {
    std::string name;
    LibraryFile file;
  };

  static std::filesystem::path Make(const std::filesystem::path& path);
  [[nodiscard]] std::filesystem::path FileOf(const std::string& name) const;
  LibraryFile& Open(const std::string& name);
  void Close(const std::string& name);
  void Rename(const std::filesystem::path& from, const std::filesystem::path& to) const;

  std::filesystem::path path_;
  Descriptor descriptor_;
  std::list<OpenFile> open_;  // The last changed first
};

}  // namespace glyphd
