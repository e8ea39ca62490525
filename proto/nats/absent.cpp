// Stands in for libnats.cpp where GLYPHD_NATS is off.
#include "glyphd/error.h"
#include "proto/nats/broker.h"

namespace glyphd::job {

void RequireNats() {
  throw Error(ErrorKind::kInvalid,
              "this build has no NATS support: install libnats-dev and build with -DGLYPHD_NATS=ON");
}

std::unique_ptr<Broker> ConnectBroker(const Address& /*address*/, const char* /*client_name*/,
                                      std::chrono::milliseconds /*patience*/) {
  RequireNats();
  return nullptr;
}

}  // namespace glyphd::job
