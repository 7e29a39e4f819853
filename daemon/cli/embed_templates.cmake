# Compiles cli/templates/ into `output`, so that `init` and `schema` need no file beside the binary.
function(embed_templates output)
  file(GLOB files CONFIGURE_DEPENDS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/templates/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(file IN LISTS files)
    get_filename_component(name ${file} NAME)
    file(READ ${file} text)
    string(APPEND cases "  if (name == \"${name}\") return R\"template(${text})template\";\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include "cli/templates.h"

#include <stdexcept>

std::string freshet::cli::template_text(const std::string& name) {
@cases@  throw std::logic_error{"there is no template " + name};
}
]])
endfunction()
