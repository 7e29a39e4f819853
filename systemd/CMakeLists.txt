# What `cmake --install` and the Debian package put on a host.

set(generated ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(
  OUTPUT freshet.1.gz freshet.bash
  COMMAND freshet generate man > freshet.1
  COMMAND gzip --force --no-name --best freshet.1
  COMMAND freshet generate bash > freshet.bash
  DEPENDS freshet)
add_custom_target(manual ALL DEPENDS freshet.1.gz freshet.bash)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
install(TARGETS freshet)
install(FILES ${generated}/freshet.1.gz DESTINATION share/man/man1)
install(FILES ${generated}/freshet.bash DESTINATION share/bash-completion/completions RENAME freshet)

# The units name the program without a path, so they suit /usr and /usr/local alike.
file(GLOB units CONFIGURE_DEPENDS *.service *.timer)
install(FILES ${units} DESTINATION lib/systemd/system)
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME freshet.conf)
install(FILES tmpfiles.conf DESTINATION lib/tmpfiles.d RENAME freshet.conf)

install(DIRECTORY etc starter ../config/prometheus ../config/grafana ../config/fabric ../config/marts ../config/kubernetes
        DESTINATION share/freshet PATTERN rules_test.yml EXCLUDE)
install(DIRECTORY ../docs DESTINATION share/doc/freshet)
install(FILES ../README.md ../LICENSE DESTINATION share/doc/freshet)

# Only the package writes to /etc: dpkg knows how to leave an edited file alone, and `cmake --install` does not.
install(DIRECTORY etc/ DESTINATION /etc/freshet COMPONENT package EXCLUDE_FROM_ALL
        FILE_PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ)
install(FILES debian/copyright DESTINATION share/doc/freshet COMPONENT package EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};freshet;program;/" "${PROJECT_BINARY_DIR};freshet;package;/")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The freshet maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "scheduler of data loads that watches their freshness")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "freshet starts loads on time from one YAML file, under locks in PostgreSQL and\none retry policy, and tells Prometheus when a freshness promise breaks.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libical3 | libical3t64, tzdata, init-system-helpers, systemd | systemd-standalone-sysusers, systemd | systemd-standalone-tmpfiles")
# A host with --database needs no server, and one that does not sync needs no Git.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "postgresql (>= 14), git, openssh-client, ca-certificates")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "prometheus, prometheus-alertmanager")
foreach(file conffiles postinst prerm postrm)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/debian/${file})
endforeach()
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
