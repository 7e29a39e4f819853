-- The example's source tables, with made-up rows.
create table customers (customer_id int primary key, name text, country text);
create table order_lines (
    order_id    int,
    line_no     int,
    customer_id int,
    product     text,
    quantity    int,
    amount      numeric(8, 2),
    primary key (order_id, line_no)
);
create table parcels (parcel_id text primary key, customer_id int, status text, scanned_at timestamptz);

insert into customers values (1, 'Ana', 'MX'), (2, 'Bo', 'SE');
insert into order_lines values (10, 1, 1, 'tea', 2, 9.00), (10, 2, 1, 'tea', 1, 4.50), (11, 1, 2, 'cup', 1, 12.00);
insert into parcels values ('P1', 1, 'delivered', now()), ('P2', 2, 'on its way', now());
