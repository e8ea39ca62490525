// What hOCR, ALTO and PAGE share.
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <pugixml.hpp>

#include "glyphd/page.h"

namespace glyphd::reader {

using XmlAttributes = std::initializer_list<std::pair<const char*, std::string>>;

// Whatever bytes the values and the text hold, they stay text: see Printable.
pugi::xml_node AddElement(pugi::xml_node parent, const char* name, XmlAttributes attributes = {},
                          std::string_view text = {});
void AddAttributes(pugi::xml_node element, XmlAttributes attributes);

// "x,y x,y"
std::string XmlPoints(std::span<const Point> points);
// From 0 to 1.
std::string XmlConfidence(float confidence);

}  // namespace glyphd::reader
