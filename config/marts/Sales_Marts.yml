owner: analytics@example.org
description: The star schema that the sales dashboards read
dbt: {project: dbt}
