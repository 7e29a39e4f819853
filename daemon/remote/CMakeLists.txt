# freshet-remote, the supervisor of runs whose work is done elsewhere. It also checks the conditions of
# `wait_for`, and sends OpenLineage events. It is a separate program because linking libcurl would slow the start of
# every local run and double the memory of an idle daemon.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(freshet-remote ${sources})
target_link_libraries(freshet-remote PRIVATE freshet_supervisor freshet_http fmt::fmt)
add_dependencies(freshet freshet-remote)
# GCC takes a reference into a JSON document for one into the temporary string that names the place.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  target_compile_options(freshet-remote PRIVATE -Wno-dangling-reference)
endif()

set_property(SOURCE openlineage/run_event.cpp PROPERTY COMPILE_DEFINITIONS FRESHET_VERSION="${PROJECT_VERSION}")

install(TARGETS freshet-remote COMPONENT program)
