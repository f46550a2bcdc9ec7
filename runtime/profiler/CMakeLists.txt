smx_library(smx_profiler SOURCES *.cpp LINK smx_assembly smx_device smx_host)

# The page's files become one string of C++.
file(GLOB web_files CONFIGURE_DEPENDS web/*)
add_custom_command(OUTPUT page_template.cpp
  COMMAND ${CMAKE_COMMAND} -DWEB=${CMAKE_CURRENT_SOURCE_DIR}/web -DOUTPUT=page_template.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_page.cmake
  DEPENDS ${web_files} embed_page.cmake VERBATIM)
add_library(smx_page_template STATIC ${CMAKE_CURRENT_BINARY_DIR}/page_template.cpp)

smx_library(smx_page SOURCES page/*.cpp LINK smx_profiler smx_page_template)
target_compile_options(smx_page PRIVATE -O1)  # JSON is slow to optimize, and runs only once.
target_link_libraries(smx_page PRIVATE nlohmann_json::nlohmann_json)

# They call the runtime's text helpers, and it makes them.
target_link_libraries(smx_profiler PUBLIC smx_runtime)
