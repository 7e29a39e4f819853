description: Free space on this host. A first load, to be replaced by yours
command: [df, --human-readable]
