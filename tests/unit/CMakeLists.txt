find_package(doctest REQUIRED)
find_package(fmt REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(freshet-tests ${sources})
set_property(SOURCE main.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)  # It must be first to include doctest.
target_include_directories(freshet-tests PRIVATE .)
target_link_libraries(freshet-tests PRIVATE freshet_master freshet_web doctest::doctest fmt::fmt)
# The code under test is optimised; optimising the tests themselves only makes the build slower.
target_compile_options(freshet-tests PRIVATE -O0)
add_test(NAME unit COMMAND freshet-tests)

# Each folder, whole, with only what it may use. One that reaches further down the list does not link.
file(CONFIGURE OUTPUT empty_main.cpp CONTENT "int main() {}\n")
foreach(folder os schedule store contract planner control dispatch master monitor web)
  add_executable(only-${folder} ${CMAKE_CURRENT_BINARY_DIR}/empty_main.cpp)
  target_link_libraries(only-${folder} PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,freshet_${folder}>")
  set_target_properties(only-${folder} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
