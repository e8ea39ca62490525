// Who may read the HTTP port.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace glyphd {

// A web page can point a name of its own at this machine and then read from it. It cannot do that with an IP address,
// localhost or one of `names`, so only those pass. A browser always sends Host, so its absence passes too.
bool IsOwnHost(std::string_view host_header, std::span<const std::string> names);

// The password of an Authorization header, Basic (with any user) or Bearer. Empty where there is none.
std::string PasswordIn(std::string_view authorization);

}  // namespace glyphd
