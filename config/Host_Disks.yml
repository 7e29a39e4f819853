description: Free space on the root file system
command: [scripts/land.sh, disks.txt, df, --portability, /]
