find_package(Boost 1.81 REQUIRED)

glyphd_test(client_test . glyphd_client)

# These need a daemon, so test_cpp_client.py runs them.
add_executable(client_live_test live/blocking_test.cpp live/async_test.cpp)
target_link_libraries(client_live_test PRIVATE GTest::gtest_main glyphd_client Boost::headers)

# Each C++ block of the manual's page is a whole program: client_example_1, and so on.
set(page ${PROJECT_SOURCE_DIR}/docs/cpp.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} rest)
set(count 0)
while("${rest}" MATCHES "```cpp\n([^`]*)```(.*)")
  set(code "${CMAKE_MATCH_1}")
  set(rest "${CMAKE_MATCH_2}")
  math(EXPR count "${count} + 1")
  file(CONFIGURE OUTPUT example_${count}.cpp CONTENT "@code@" @ONLY)
  add_executable(client_example_${count} ${CMAKE_CURRENT_BINARY_DIR}/example_${count}.cpp)
  target_link_libraries(client_example_${count} PRIVATE glyphd_client Boost::headers)
endwhile()
