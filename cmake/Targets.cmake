# What every target of the project shares.
add_library(smx_options INTERFACE)
target_include_directories(smx_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(smx_options INTERFACE
  -Wall -Wextra -ffp-contract=off $<$<BOOL:${SMX_WERROR}>:-Werror>)
target_link_libraries(smx_options INTERFACE fmt::fmt)

# Each folder's files are compiled as one, which makes a build and clang-tidy several times faster.
# So names in anonymous namespaces must differ within a folder.
function(smx_compile_by_folder name)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${name} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# smx_library(name SOURCES globs... [LINK targets...])
function(smx_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${ARG_SOURCES})
  add_library(${name} STATIC ${sources})
  smx_compile_by_folder(${name})
  target_link_libraries(${name} PUBLIC smx_options ${ARG_LINK})
endfunction()

# smx_test(name SOURCES globs... [LINK targets...]): a GoogleTest program. CTest runs each of its
# cases in a process of its own, since SystemC elaborates only once.
function(smx_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${ARG_SOURCES})
  add_executable(${name} ${sources})
  smx_compile_by_folder(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_compile_options(${name} PRIVATE -O0)  # Tests take longer to compile than to run.
  target_compile_definitions(${name} PRIVATE
    SMX_SOURCE_DIR="${PROJECT_SOURCE_DIR}" SMX_BINARY_DIR="${PROJECT_BINARY_DIR}")
  target_link_libraries(${name} PRIVATE
    smx_options ${ARG_LINK} GTest::gmock GTest::gtest_main rapidcheck)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600)
endfunction()
