-- The demo's source, with made-up students.
create table students (
    student_id  integer primary key,
    name        text,
    surname     text,
    email       text,
    national_id text,
    updated_at  timestamp default current_timestamp
);
insert into students (student_id, name, surname, email, national_id) values
    (1, 'Ana', 'Ruiz', 'student1@example.org', 'X1'),
    (2, 'Luis', 'Garsia', 'student2@example.org', 'X2'),
    (3, 'Eva', 'Soto', 'student3@example.org', 'X3');
