find_package(fmt REQUIRED)

add_executable(freshet-simulation checker.cpp editable_config.cpp main.cpp racing_daemons.cpp)
target_include_directories(freshet-simulation PRIVATE . ../unit)
target_link_libraries(freshet-simulation PRIVATE freshet_monitor fmt::fmt)
add_test(NAME simulation COMMAND freshet-simulation)

# It needs a database, so tests/e2e/test_sql_replay.py runs it.
file(GLOB replay_sources CONFIGURE_DEPENDS sql_replay/*.cpp)
add_executable(freshet-sql-replay editable_config.cpp ${replay_sources})
target_include_directories(freshet-sql-replay PRIVATE . ../unit)
target_link_libraries(freshet-sql-replay PRIVATE freshet_control fmt::fmt)
