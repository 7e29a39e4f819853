description: The ten largest packages, from what Host_Packages landed
command: [scripts/land.sh, largest.csv, sh, -c, 'sort -t, -k3 -nr "$LANDING/packages.csv" | head']
