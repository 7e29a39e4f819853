-- The queue of OpenLineage events. A trigger fills it, so no way of starting or ending a run can miss an event.

-- It has its row only while some host has --openlineage-url. Without the row, no event is queued.
create table freshet.openlineage (
    only_row     boolean primary key default true constraint openlineage_has_one_row check (only_row),
    wanted_at    timestamptz not null default now(),  -- When a host last said that it has the setting.
    sender       bigint,                              -- Random. Only the process that has it may send.
    not_before   timestamptz not null default now(),  -- The end of that process's lease, or of the wait after a failure.
    failures     integer not null default 0,          -- In a row.
    problem      text not null default '',            -- Why the oldest event has not been delivered.
    last_refusal text not null default '',
    sent         bigint not null default 0,
    refused      bigint not null default 0,           -- Dropped because the receiver would not take them.
    overflowed   bigint not null default 0            -- Dropped because the queue was full.
);

create table freshet.openlineage_events (
    id            bigint generated always as identity primary key,
    run_id        bigint not null,  -- No reference: the run may be pruned first.
    status        text not null,    -- The status that the run got.
    at            timestamptz not null,
    exit_code     integer,
    -- The rows that the run has written, or null, by table. The next run overwrites them in freshet.table_ages.
    written       jsonb,
    server_errors integer not null default 0
);

create function freshet.queue_openlineage_event() returns trigger language plpgsql as $$
declare
    _capacity constant integer := 10000;
    _event    bigint;
    _dropped  bigint;
begin
    if not exists (select from freshet.openlineage) then
        return null;
    end if;
    insert into freshet.openlineage_events (run_id, status, at, exit_code, written)
    select new.id, new.status, coalesce(new.finished_at, new.started_at), new.exit_code,
           jsonb_object_agg(table_name, rows_written)
    from freshet.table_ages where load = new.load and run_id = new.id
    returning id into _event;

    -- A run must not wait for the sender, which may be deleting the same event.
    delete from freshet.openlineage_events
    where id in (select id from freshet.openlineage_events where id <= _event - _capacity for update skip locked);
    get diagnostics _dropped = row_count;
    update freshet.openlineage set overflowed = overflowed + _dropped where _dropped > 0;
    return null;
end $$;

create trigger queue_start_event after insert on freshet.runs
for each row when (new.status = 'running' and new.parent_id is null)
execute function freshet.queue_openlineage_event();

create trigger queue_end_event after update of status on freshet.runs
for each row when (new.status <> old.status and new.parent_id is null)
execute function freshet.queue_openlineage_event();
