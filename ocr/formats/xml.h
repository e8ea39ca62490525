// XML and HTML files, as libxml2 parses them. It decodes each as the file declares, or else as UTF-8.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct _xmlDoc;   // NOLINT(*-reserved-identifier, *-identifier-naming)
struct _xmlNode;  // NOLINT(*-reserved-identifier, *-identifier-naming)

namespace glyphd::reader {

// To be called before any other use of libxml2, whose own start is not safe from several threads.
void StartXml();

// An element, a piece of text, or nothing, whose members all give nothing. It lasts as long as its XmlTree. Names are
// without their namespace.
class XmlNode {
 public:
  XmlNode() = default;
  explicit XmlNode(const _xmlNode* node) : node_(node) {}

  explicit operator bool() const { return node_ != nullptr; }
  [[nodiscard]] std::string_view Name() const;  // Empty for text
  [[nodiscard]] std::string_view Attribute(std::string_view name) const;
  // The elements of that name; without one, all elements and text.
  [[nodiscard]] std::vector<XmlNode> Children(std::string_view name = {}) const;
  [[nodiscard]] XmlNode Child(std::string_view name) const;
  [[nodiscard]] std::string Text() const;  // All that is within it

 private:
  const _xmlNode* node_ = nullptr;
};

// Nothing that a file refers to is opened. No tree is more than 256 elements deep, so it can be walked by recursion.
class XmlTree {
 public:
  // As HTML if the name ends in .hocr, .html or .xhtml. Throws Error (kInvalid), without the file's name.
  static XmlTree Read(const std::filesystem::path& file, std::size_t most_bytes);
  // As much as can be made of the first bytes of an XML file, which may be nothing.
  static XmlTree ReadStart(const std::filesystem::path& file, std::size_t bytes = 4096);

  [[nodiscard]] XmlNode Root() const;

 private:
  explicit XmlTree(_xmlDoc* document);

  std::unique_ptr<_xmlDoc, void (*)(_xmlDoc*)> document_;
};

}  // namespace glyphd::reader
