-- What the scheduler remembers. Every time here is read from the database's clock.

create table freshet.configs (
    id           bigint generated always as identity primary key,
    hash         text not null,  -- Of the files in force.
    folder_hash  text not null,  -- Of the folder as it was read. They differ if a bad load file was set aside.
    commit       text not null,  -- When it was published.
    summary      text not null,  -- How it differs from the one before.
    reason       text not null,
    published_at timestamptz not null default clock_timestamp(),
    published_by text not null
);

create table freshet.config_files (
    config_id bigint not null references freshet.configs on delete cascade,
    name      text not null,
    load      text,  -- Null for the scheduler file.
    text      text not null,
    primary key (config_id, name)
);

-- How each config changed each load, in words.
create table freshet.config_changes (
    load      text not null,
    config_id bigint not null references freshet.configs on delete cascade,
    change    text not null,
    primary key (load, config_id)
);

-- What each config folder held when it was last read. A daemon publishes only a folder that has changed.
create table freshet.folders (
    host text not null,
    path text not null,
    hash text not null,
    primary key (host, path)
);

-- How `freshet sync` last went on each host that runs it.
create table freshet.syncs (
    host       text primary key,
    in_step_at timestamptz not null,  -- When the active config was last found to be Git's.
    problem    text not null          -- Why it is not now; empty if it is.
);

create table freshet.scheduler (
    only_row        boolean primary key default true constraint scheduler_has_one_row check (only_row),
    changes         bigint not null default 0,  -- See freshet.next_change().
    config_id       bigint references freshet.configs,
    commit          text not null default '',   -- The newest that is known to hold that config.
    config_problems text not null default '',   -- Why the last reload was refused, in whole or in part.
    zombie_locks    bigint not null default 0,
    dispatch_lag    interval not null default '0'
);
insert into freshet.scheduler default values;

create table freshet.daemons (
    id          bigint primary key,
    host        text not null,
    config_path text not null,
    started_at  timestamptz not null default now(),
    last_tick   timestamptz not null,
    awake_since timestamptz not null,  -- Since when some daemon has dispatched without a break.
    held        text not null,         -- Why this daemon starts nothing; empty if it does.
    stopped     boolean not null default false
);

-- Hosts on which no daemon starts anything.
create table freshet.drains (
    host text primary key
);

create table freshet.loads (
    name             text primary key,
    changed          bigint not null,  -- The value of scheduler.changes when the load, its lock or its queue last changed.
    enabled          boolean not null default false,
    follows          text[] not null default '{}',  -- The upstreams of a load that has no schedule.
    counts_from      timestamptz not null default clock_timestamp(),
    handled_through  timestamptz not null default clock_timestamp(),
    owed_since       timestamptz,
    owed_next        timestamptz,  -- What is still owed if the last run succeeds.
    last_success     timestamptz,
    last_landing     timestamptz,
    last_duration    interval,  -- Of the last success.
    typical_duration interval,
    gave_up          boolean not null default false,  -- A run has failed for good since the last success.
    last_run_id      bigint unique,
    paused_at        timestamptz,
    paused_by        text,
    pause_reason     text,
    paused_until     timestamptz
);
create index loads_by_change on freshet.loads (changed);
create index loads_by_upstream on freshet.loads using gin (follows) with (fastupdate = off);

create table freshet.runs (
    id          bigint generated always as identity primary key,
    load        text not null references freshet.loads,
    origin      text not null constraint runs_origin_is_known
        check (origin in ('schedule', 'trigger', 'run', 'backfill', 'maintenance')),
    slot        timestamptz not null,
    attempt     integer not null constraint runs_attempts_count_from_one check (attempt >= 1),
    status      text not null constraint runs_status_is_known
                check (status in ('running', 'succeeded', 'failed', 'timed_out', 'lost', 'cancelled', 'missed')),
    started_at  timestamptz,
    finished_at timestamptz,
    exit_code   integer,
    reason      text not null default '',
    config_hash text,
    commit      text,
    host        text,
    state_dir   text,      -- Where on that host its log and its ticket are.
    token       bigint,    -- Random. Marks its processes, and tells it from a run of another database with this id.
    partial     boolean not null default false,  -- It was asked for only some entities, and makes nothing fresh.
    parent_id   bigint,    -- The run of maintenance that has borrowed this load's lock.
    retry_after interval,  -- The backoff if it fails; null on the last try.
    constraint runs_end_with_a_time check ((status = 'running') = (finished_at is null))
);
create unique index runs_one_per_scheduled_try on freshet.runs (load, slot, attempt) where origin = 'schedule';
create index runs_by_load on freshet.runs (load, id);
create index runs_by_age on freshet.runs (finished_at);
alter table freshet.loads add foreign key (last_run_id) references freshet.runs;

-- The end of the log of each run that went wrong, for the hosts that do not have the file.
create table freshet.last_lines (
    run_id bigint primary key references freshet.runs on delete cascade,
    at     timestamptz not null default now(),
    text   text not null
);

-- How many runs have ended each way. Pruning does not lower these, so they can be Prometheus's counters.
create table freshet.run_counts (
    load   text not null references freshet.loads,
    status text not null,
    runs   bigint not null,
    primary key (load, status)
);

-- A row for each load that is running. Pool use is counted from these rows, so it cannot leak.
create table freshet.locks (
    load         text primary key references freshet.loads,
    run_id       bigint not null unique references freshet.runs,
    host         text not null,
    pools        text[] not null,
    lease        interval not null,
    expires_at   timestamptz not null,
    cancelled_by text
);

-- Retries, triggers and slots of backfills that have not started.
create table freshet.queue (
    id         bigint generated always as identity primary key,
    load       text not null references freshet.loads,
    origin     text not null,
    slot       timestamptz,  -- Null for a trigger's first try, whose slot is its start.
    attempt    integer not null,
    not_before timestamptz not null,
    retry_of   bigint unique
);
create index queue_by_load on freshet.queue (load, origin, slot);

-- Each load's latest backfill. Its slots wait in the queue.
create table freshet.backfills (
    load      text primary key references freshet.loads,
    slots     integer not null,
    succeeded integer not null default 0
);

-- Who did what by hand.
create table freshet.actions (
    id     bigint generated always as identity primary key,
    at     timestamptz not null default clock_timestamp(),
    actor  text not null,
    action text not null,
    load   text not null,
    detail text not null,
    reason text not null
);
