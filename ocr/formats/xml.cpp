#include "ocr/formats/xml.h"

#include <libxml/HTMLparser.h>
#include <libxml/parser.h>

#include <algorithm>
#include <mutex>

#include "ocr/base/refuse.h"
#include "ocr/base/text.h"

namespace glyphd::reader {
namespace {

constexpr int kXmlOptions = XML_PARSE_NONET | XML_PARSE_NOCDATA | XML_PARSE_COMPACT;

std::string_view ViewOf(const xmlChar* text) { return text == nullptr ? "" : reinterpret_cast<const char*>(text); }

// While it lasts, keeps the calling thread's first error that costs text. libxml2 would print it.
class XmlErrors {
 public:
  XmlErrors() {
    StartXml();
    xmlSetStructuredErrorFunc(&first_,
                              [](void* first, auto* error) { Note(*static_cast<std::string*>(first), *error); });
  }
  XmlErrors(const XmlErrors&) = delete;
  XmlErrors& operator=(const XmlErrors&) = delete;
  ~XmlErrors() { xmlSetStructuredErrorFunc(nullptr, nullptr); }

  [[nodiscard]] const std::string& First() const { return first_; }

 private:
  static void Note(std::string& first, const xmlError& error) {
    const std::string_view message = error.message == nullptr ? "" : error.message;
    const std::string line = error.line > 0 ? fmt::format("line {}: ", error.line) : "";
    if (!first.empty()) return;
    if (error.domain == XML_FROM_I18N || error.code == XML_ERR_INVALID_ENCODING ||
        message.find("UTF-8") != message.npos) {
      first = line + "this is not text in the encoding that the file declares, or else in UTF-8: save it as such";
    } else if (message.starts_with("Excessive depth")) {
      first = line + "the elements are nested past the limit of 256";
    } else if (error.level == XML_ERR_FATAL || error.code == XML_WAR_UNDECLARED_ENTITY) {
      first = fmt::format("{}this is not well-formed XML ({:.200})", line, message.substr(0, message.find('\n')));
    }
  }

  std::string first_;
};

// A tree takes 200 bytes for each tag or attribute, and the parser compares all attributes of a tag with each other.
void CheckMarkupCount(std::string_view bytes) {
  constexpr std::size_t kMostMarkup = 4'000'000;
  constexpr std::size_t kMostAttributes = 1000;
  std::size_t all = 0;
  std::size_t attributes = 0;
  for (const char byte : bytes) {
    if (byte != '<' && byte != '=') continue;
    attributes = byte == '<' ? 0 : attributes + 1;
    if (++all > kMostMarkup || attributes > kMostAttributes) {
      RefuseInput("is past the limit of {} tags and attributes, or {} in one tag", kMostMarkup, kMostAttributes);
    }
  }
}

// Editors leave empty lines above the declaration, where XML allows none.
xmlDoc* ParseXml(std::string_view bytes, int options) {
  const std::size_t declaration = bytes.find_first_not_of(" \t\r\n");
  if (declaration != std::string_view::npos && bytes.substr(declaration).starts_with("<?xml"))
    bytes.remove_prefix(declaration);
  return xmlReadMemory(bytes.data(), static_cast<int>(bytes.size()), nullptr, nullptr, options);
}

}  // namespace

void StartXml() {
  static std::once_flag started;
  std::call_once(started, xmlInitParser);
}

std::string_view XmlNode::Name() const {
  if (node_ == nullptr || node_->type != XML_ELEMENT_NODE) return {};
  const std::string_view name = ViewOf(node_->name);
  return name.substr(name.find(':') + 1);  // A prefix that was never declared
}

std::string_view XmlNode::Attribute(std::string_view name) const {
  for (const xmlAttr* each = Name().empty() ? nullptr : node_->properties; each != nullptr; each = each->next) {
    if (ViewOf(each->name) == name && each->children != nullptr) return ViewOf(each->children->content);
  }
  return {};
}

std::vector<XmlNode> XmlNode::Children(std::string_view name) const {
  std::vector<XmlNode> children;
  for (const xmlNode* each = Name().empty() ? nullptr : node_->children; each != nullptr; each = each->next) {
    const bool content = each->type == XML_ELEMENT_NODE || each->type == XML_TEXT_NODE;
    if (content && (name.empty() || XmlNode(each).Name() == name)) children.emplace_back(each);
  }
  return children;
}

XmlNode XmlNode::Child(std::string_view name) const {
  const std::vector<XmlNode> children = Children(name);
  return children.empty() ? XmlNode() : children[0];
}

std::string XmlNode::Text() const {
  std::string text(node_ != nullptr && node_->type == XML_TEXT_NODE ? ViewOf(node_->content) : "");
  for (const XmlNode child : Children()) text += child.Text();
  return text;
}

XmlTree::XmlTree(xmlDoc* document) : document_(document, xmlFreeDoc) {}

XmlNode XmlTree::Root() const { return XmlNode(xmlDocGetRootElement(document_.get())); }

XmlTree XmlTree::Read(const std::filesystem::path& file, std::size_t most_bytes) {
  const std::string bytes = ReadFile(file, most_bytes);
  CheckMarkupCount(bytes);
  const XmlTree start = ReadStart(file);
  const xmlChar* declared = start.document_ ? start.document_->encoding : nullptr;  // By XHTML, in XML's way
  const std::string extension = LowerExtension(file);
  const XmlErrors errors;
  XmlTree tree(extension == ".hocr" || extension.ends_with("html")
                   ? htmlReadMemory(bytes.data(), static_cast<int>(bytes.size()), nullptr,
                                    bytes.starts_with("<?xml") ? reinterpret_cast<const char*>(declared) : nullptr,
                                    HTML_PARSE_NONET | HTML_PARSE_COMPACT)
                   : ParseXml(bytes, kXmlOptions));
  if (!errors.First().empty()) RefuseInput("{}", errors.First());
  if (!tree.Root()) RefuseInput("is empty");
  if (const xmlDtd* own = tree.document_->intSubset; own != nullptr && own->entities != nullptr) {
    RefuseInput("declares entities of its own: write them out, with `xmllint --noent --dropdtd`");
  }
  return tree;
}

XmlTree XmlTree::ReadStart(const std::filesystem::path& file, std::size_t bytes) {
  const XmlErrors ignored;
  return XmlTree(ParseXml(ReadFileStart(file, bytes), kXmlOptions | XML_PARSE_RECOVER));
}

}  // namespace glyphd::reader
