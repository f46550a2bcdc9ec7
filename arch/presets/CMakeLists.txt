# Embeds each preset in smx_arch as a {name, text} row.
file(GLOB presets CONFIGURE_DEPENDS *.toml)
set(rows "")
foreach(preset ${presets})
  cmake_path(GET preset STEM name)
  file(READ ${preset} text)
  string(APPEND rows "Preset{\"${name}\", R\"toml(${text})toml\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset})
endforeach()
file(CONFIGURE OUTPUT presets.inc CONTENT "@rows@" @ONLY)
set_source_files_properties(../settings_reader.cpp TARGET_DIRECTORY smx_arch
  PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(smx_arch PRIVATE tomlplusplus::tomlplusplus)
