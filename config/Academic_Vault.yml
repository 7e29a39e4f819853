owner: registry-data@example.org
description: The history of the demo's registry
vault:
  hubs:
    student: {key: student_id, from: Academic_Registry.students}
  satellites:
    student: {parent: student, from: Academic_Registry.students, columns: [name, surname, email], track_deletes: true}
