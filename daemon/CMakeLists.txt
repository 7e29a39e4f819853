# One library for each folder. layers.txt says which folder may include which, and the build checks it.

find_package(Boost 1.81 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl>=7.85)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(pqxx REQUIRED IMPORTED_TARGET libpqxx libpq)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(ical REQUIRED libical>=3)
find_library(cctz_LIBRARY cctz REQUIRED)

# add_folder(name USES <folders and libraries in its headers> HIDES <libraries in its sources only>)
function(add_folder name)
  cmake_parse_arguments(folder "" "" "USES;HIDES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(freshet_${name} STATIC ${sources})
  target_include_directories(freshet_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(freshet_${name} PUBLIC ${folder_USES} PRIVATE fmt::fmt ${folder_HIDES})
endfunction()

add_folder(text HIDES OpenSSL::Crypto)
add_folder(os USES freshet_text Threads::Threads)
add_folder(schedule USES ${cctz_LIBRARY})
add_folder(store USES freshet_os freshet_schedule HIDES Boost::headers PkgConfig::httplib OpenSSL::Crypto)
add_folder(config USES freshet_os freshet_schedule HIDES yaml-cpp nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# libical is loaded only when a config has an .ics file.
string(REGEX MATCH "^[0-9]+" ical_major ${ical_VERSION})
target_compile_definitions(freshet_config PRIVATE FRESHET_LIBICAL="libical.so.${ical_major}")
# Only freshet-remote and the loader link this, because libcurl would double the memory of an idle daemon.
add_folder(http USES freshet_config nlohmann_json::nlohmann_json HIDES PkgConfig::curl OpenSSL::Crypto)
add_folder(planner USES freshet_config)
add_folder(review USES freshet_planner)
add_folder(database USES freshet_planner HIDES PkgConfig::pqxx spdlog::spdlog)
add_folder(control USES freshet_database freshet_review HIDES spdlog::spdlog)
add_folder(lake USES freshet_control freshet_store HIDES nlohmann_json::nlohmann_json)
add_folder(dbt USES freshet_lake HIDES nlohmann_json::nlohmann_json)
add_folder(supervisor USES freshet_dbt HIDES spdlog::spdlog nlohmann_json::nlohmann_json)
add_folder(master USES freshet_supervisor HIDES Boost::headers spdlog::spdlog)
add_folder(monitor USES freshet_lake HIDES PkgConfig::prometheus spdlog::spdlog)
add_folder(web USES freshet_monitor nlohmann_json::nlohmann_json HIDES freshet_supervisor PkgConfig::httplib OpenSSL::Crypto)

file(GLOB_RECURSE all_code CONFIGURE_DEPENDS *.cpp *.h)
add_custom_command(
  OUTPUT layers.checked
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/cmake/check_layers.cmake
  COMMAND ${CMAKE_COMMAND} -E touch layers.checked
  DEPENDS ${all_code} layers.txt cmake/check_layers.cmake
  COMMENT "Checking that no folder includes one that is listed after it in layers.txt")
add_custom_target(layers ALL DEPENDS layers.checked)

include(cmake/embed_migrations.cmake)
embed_migrations(${CMAKE_CURRENT_BINARY_DIR}/migrations.cpp)
target_sources(freshet_control PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/migrations.cpp)

include(cmake/embed_files.cmake)
embed_files(${CMAKE_CURRENT_BINARY_DIR}/page.cpp web/page.h freshet::page_file web/page/*)
target_sources(freshet_web PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page.cpp)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.cpp)
embed_files(${CMAKE_CURRENT_BINARY_DIR}/templates.cpp cli/templates.h freshet::cli::template_file cli/templates/*)
add_executable(freshet ${cli_sources} ${CMAKE_CURRENT_BINARY_DIR}/templates.cpp)
target_link_libraries(freshet PRIVATE freshet_master freshet_web CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog)
add_dependencies(freshet layers)
set_property(SOURCE cli/command_line.cpp supervisor/job_json.cpp PROPERTY COMPILE_DEFINITIONS FRESHET_VERSION="${PROJECT_VERSION}")

add_subdirectory(remote)
if(FRESHET_LOADER)
  add_subdirectory(loader)
endif()
