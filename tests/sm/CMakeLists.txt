# Beside the default SM, the tests run Fermi's, G80's small one, and that with faults planted in it.
set(quickly ${CMAKE_COMMAND} -E env SMX_RTL_OPTIMISE=-Og)  # They take longer to build than to run.
set(fermi ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libsmx_rtl_fermi.so)
add_custom_command(OUTPUT ${fermi}
  COMMAND ${quickly} ${SMX_RTL_SCRIPT} ${fermi} ${SMX_GENERATED_DIR} plain ${SMX_FERMI_SM}
  DEPENDS ${SMX_RTL_INPUTS} COMMENT "Building the RTL of Fermi's SM" VERBATIM)

set(small ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libsmx_rtl_small.so)
add_custom_command(OUTPUT ${small}
  COMMAND ${quickly} ${SMX_RTL_SCRIPT} ${small} ${SMX_GENERATED_DIR} plain ${SMX_SMALL_SM}
  DEPENDS ${SMX_RTL_INPUTS} COMMENT "Building the RTL of a small SM" VERBATIM)

set(faulty ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libsmx_rtl_faulty.so)
add_custom_command(OUTPUT ${faulty}
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/rtl faulty_rtl
  COMMAND find faulty_rtl -name *.sv -exec sed -i -f ${CMAKE_CURRENT_SOURCE_DIR}/faults.sed {} +
  COMMAND ${quickly} SMX_RTL=${CMAKE_CURRENT_BINARY_DIR}/faulty_rtl
          ${SMX_RTL_SCRIPT} ${faulty} ${SMX_GENERATED_DIR} plain ${SMX_SMALL_SM}
  DEPENDS ${SMX_RTL_INPUTS} faults.sed COMMENT "Building the RTL with planted faults" VERBATIM)
add_custom_target(smx_test_rtl ALL DEPENDS ${fermi} ${small} ${faulty})

smx_test(sm_test SOURCES *.cpp LINK smx_random_cases)
add_dependencies(sm_test smx_rtl)
