description: Stands for a real source that is switched off, with the reason in the scheduler file
command: echo "this demo has no SAP" >&2; exit 78
