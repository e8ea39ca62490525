// Writes each page to a file of its own, named after its image.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "client/ctl/input.h"
#include "client/tables/formats.h"

namespace glyphd::ctl {

// Makes `folder` where needed. `format` is that of a document. It and `inputs` outlive what this gives.
std::unique_ptr<Document> MakePageFolder(const std::filesystem::path& folder, const Format& format,
                                         const std::string& library, const InputOptions& inputs);

}  // namespace glyphd::ctl
