description: Every installed package, with its version and size
command:
  - scripts/land.sh
  - packages.csv
  - dpkg-query
  - --show
  - --showformat=${Package},${Version},${Installed-Size}\n
