description: Keeps the lake small. It does nothing until a load has made one
maintenance:
  keep_snapshots_days: 30 # How far back the lake can be read.
  keep_orphans_days: 7 # Before the files of failed runs are deleted.
