add_library(glyphd_jobs STATIC queue.cpp roll_call.cpp)
target_link_libraries(glyphd_jobs PUBLIC glyphd_client PRIVATE glyphd_nats OpenSSL::Crypto)
target_link_libraries(glyphctl PRIVATE glyphd_jobs)
