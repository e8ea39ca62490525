#include "ocr/formats/xml.h"

#include <fmt/core.h>

#include "ocr/base/quoting.h"

namespace glyphd::reader {

pugi::xml_node AddElement(pugi::xml_node parent, const char* name, XmlAttributes attributes, std::string_view text) {
  const pugi::xml_node element = parent.append_child(name);
  AddAttributes(element, attributes);
  if (!text.empty()) element.text().set(Printable(text).c_str());
  return element;
}

void AddAttributes(pugi::xml_node element, XmlAttributes attributes) {
  for (const auto& [name, value] : attributes) element.append_attribute(name).set_value(Printable(value).c_str());
}

std::string XmlPoints(std::span<const Point> points) {
  std::string text;
  for (const Point point : points) text += fmt::format("{}{},{}", text.empty() ? "" : " ", point.x, point.y);
  return text;
}

std::string XmlConfidence(float confidence) { return fmt::format("{:.3f}", confidence); }

}  // namespace glyphd::reader
