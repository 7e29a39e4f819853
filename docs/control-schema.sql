-- The schema `freshet` after the last migration: each table with its indexes, and then the functions.
--
-- `./dev generate` makes this file from migrations/, so do not edit it. It is for reading: freshet creates
-- and upgrades the schema from the migrations, and records them in one more table, freshet.migrations.

create table freshet.configs (
    id           bigint generated always as identity primary key,
    hash         text not null,  -- Of the files in force.
    folder_hash  text not null,  -- Of the folder as it was read. They differ if a bad load file was set aside.
    commit       text not null,  -- When it was published.
    summary      text not null,  -- How it differs from the one before.
    reason       text not null,
    published_at timestamptz not null default clock_timestamp(),
    published_by text not null,
    -- Empty unless the config was read with an environment's overlay.
    environment  text not null default ''
);

create table freshet.config_files (
    config_id bigint not null references freshet.configs on delete cascade,
    name      text not null,
    load      text,  -- Null for the scheduler file.
    text      text not null,
    -- Null for the scheduler file and for a load file. Otherwise `overlay` or `calendar`.
    role      text,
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
    paused_until     timestamptz,
    -- Whether a script that the load's command runs mentions FRESHET_SLOT. Scripts are not stored with the config.
    script_reads_slot boolean not null default false,
    -- The tables that the load's file declared when its last run started.
    declared_tables  text[] not null default '{}',
    -- The oldest of its tables'. For a load with no tables, the input_as_of of its last success.
    data_as_of       timestamptz not null default '-infinity',
    -- The oldest measured_as_of of its tables. It shows whether old data comes from the load's source or from an upstream.
    source_as_of     timestamptz,
    -- The names that it had before each rename. Rows in the lake that it wrote then still carry them.
    earlier_names    text[] not null default '{}',
    -- The selector that paused it. Empty if it was paused by its name.
    pause_selector   text not null default '',
    -- The time of its last mark.
    marked_at        timestamptz,
    -- The start of the last successful run before that mark. A command that reads from its last success continues there.
    success_before_mark timestamptz
);
create index loads_by_change on freshet.loads (changed);
create index loads_by_upstream on freshet.loads using gin (follows) with (fastupdate = off);

create table freshet.runs (
    id          bigint generated always as identity primary key,
    load        text not null references freshet.loads,
    -- `mark` is for work that was done by hand.
    origin      text not null constraint runs_origin_is_known
        check (origin in ('schedule', 'trigger', 'run', 'backfill', 'maintenance', 'mark')),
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
    -- What the loader has warned of during a run, each as "ENTITY: TEXT".
    warnings    text[] not null default '{}',
    -- The data_as_of of what the run reads, as known at its start: the oldest of its upstreams', or its own start for a
    -- load with `data_as_of: run`.
    input_as_of timestamptz,
    -- Empty unless the loader has reported it. It stays set if the run ends on that entity.
    current_entity text not null default '',
    current_entity_since timestamptz,
    -- The trigger or the backfill that asked for it.
    action_id   bigint,
    -- Null unless the load has been renamed since the run. Its log is stored under this name.
    earlier_load_name text,
    constraint runs_end_with_a_time check ((status = 'running') = (finished_at is null))
);
create unique index runs_one_per_scheduled_try on freshet.runs (load, slot, attempt) where origin = 'schedule';
create index runs_by_load on freshet.runs (load, id);
create index runs_by_age on freshet.runs (finished_at);
alter table freshet.loads add foreign key (last_run_id) references freshet.runs;
create index runs_retried on freshet.runs (started_at) include (load) where attempt > 1;
create index runs_by_action on freshet.runs (action_id) where action_id is not null;
create index runs_marked on freshet.runs (started_at) include (load) where origin = 'mark';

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
    cancelled_by text,
    -- Whether the run has been given the role freshet_writer. Maintenance keeps the files that it may be reading.
    writes_to_lake boolean not null default false,
    -- The tables of the lake that the run's DuckLake sees: two lists of the same length, in lower case.
    visible_schemas text[],
    visible_tables text[]
);

-- Retries, triggers and slots of backfills that have not started.
create table freshet.queue (
    id         bigint generated always as identity primary key,
    load       text not null references freshet.loads,
    origin     text not null,
    slot       timestamptz,  -- Null for a trigger's first try, whose slot is its start.
    attempt    integer not null,
    not_before timestamptz not null,
    retry_of   bigint unique,
    -- The trigger or the backfill that asked for it. A retry has that of the run that failed.
    action_id  bigint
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
    reason text not null,
    -- Empty unless the command was given a selector. If that matched several loads, `load` is empty.
    selector text not null default '',
    -- For a trigger or a backfill of several loads, each of which waits for its upstreams among them.
    is_ordered boolean not null default false,
    -- For a trigger of only some entities.
    entities text[] not null default '{}',
    -- Null unless a trigger came over HTTP. Empty if it had no Idempotency-Key.
    idempotency_key text
);
create index actions_over_http on freshet.actions (load, at) where idempotency_key is not null;

create table freshet.lake (
    only_row  boolean primary key default true constraint lake_has_one_row check (only_row),
    id        text not null,  -- The data path holds it too.
    data_path text not null,
    -- A keyed hash of a fixed text, by which a host can tell whether it has the lake's key. Null until a key is used.
    key_check text
);

create table freshet.entities (
    load        text not null references freshet.loads,
    entity      text not null,
    lake_table  text not null,  -- schema.table
    watermark   text not null,
    fingerprint text not null,  -- Of what the watermark was taken from. With another, everything is read again.
    landing_id  bigint not null,
    as_of       timestamptz,    -- The start of the last run that landed it, backfills aside.
    primary key (load, entity)
);
create index entities_by_table on freshet.entities (lower(lake_table));

-- The files that an entity has landed, each as it then was.
create table freshet.landed_files (
    load   text not null,
    entity text not null,
    path   text not null,
    stamp  text not null,
    primary key (load, entity, path),
    foreign key (load, entity) references freshet.entities on delete cascade
);

-- The replication slots that loads hold at their sources.
create table freshet.slots (
    load           text primary key references freshet.loads,
    name           text not null,
    retained_bytes bigint not null default 0,
    measured_at    timestamptz not null default now(),
    -- The load file that last used the replication slot, whose connection still reaches it once the load is removed.
    load_file      text not null default ''
);

-- A row is written as pending before its commit, which then has only to name it.
create table freshet.landings (
    id               bigint generated always as identity primary key,
    run_id           bigint not null,  -- No reference: a snapshot may outlive its run.
    load             text not null references freshet.loads,
    entity           text not null,
    lake_table       text not null,
    -- `checked` is for an output, which freshet checks but does not land.
    status           text not null constraint landings_status_is_known
        check (status in ('pending', 'landed', 'failed', 'kept', 'checked')),
    at               timestamptz not null default clock_timestamp(),
    as_of            timestamptz not null,
    rows_read        bigint not null default 0,
    inserted         bigint not null default 0,
    updated          bigint not null default 0,
    deleted          bigint not null default 0,
    rejected         bigint not null default 0,
    watermark_before text not null default '',
    watermark_after  text not null default '',
    fingerprint      text not null default '',
    files            jsonb,  -- Stamps by path, while it is pending.
    snapshot         bigint,
    origin           text not null default '',      -- What it was read from, in words.
    loaded_at        timestamptz,                   -- The _loaded_at of its rows.
    keyed_by         text[] not null default '{}',  -- The columns that tell its rows apart, if any do.
    ordered_by       text[] not null default '{}',  -- Those whose greatest value tells the later of two versions.
    lacks            text[] not null default '{}',  -- Columns of its table that the source no longer had.
    problem          text not null default '',
    -- Whether the numbers of its cursor had started again, so that those of earlier landings stand for other rows.
    cursor_restarted boolean not null default false,
    -- The entity's own measure. For a table of a vault, the oldest data_as_of of the tables that it read.
    measured_as_of   timestamptz,
    -- The greatest value of a cursor that is a time.
    newest_record    timestamptz,
    -- Null unless `freshet lake restore` has made this landing.
    restored_snapshot bigint,
    unique (run_id, entity)
);
create index landings_by_table on freshet.landings (lower(lake_table), id);
create index landings_of_outputs on freshet.landings (load, entity, id) where status = 'checked';
create index landings_that_restore on freshet.landings (lower(lake_table)) where restored_snapshot is not null;

create table freshet.schema_changes (
    landing_id  bigint not null references freshet.landings on delete cascade,
    column_name text not null,
    type_before text not null,  -- Empty for a new column.
    type_after  text not null,
    snapshot    bigint,         -- Null unless the change was committed.
    -- Empty unless the column was renamed. A column that was dropped has an empty type_after.
    name_before text not null default '',
    primary key (landing_id, column_name)
);

create table freshet.vaults (
    load     text primary key references freshet.loads,
    reset_at timestamptz  -- Until it next lands, it leaves out what it would otherwise refuse.
);

create table freshet.vault_tables (
    landing_id   bigint primary key references freshet.landings on delete cascade,
    hash         text not null,
    key          text not null,    -- In words: all that its hash keys depend on, besides the hash.
    hash_key     text not null,    -- The column.
    has_versions boolean not null,
    parents      text[] not null,  -- schema.table, each referred to by the column at its place in parent_keys.
    parent_keys  text[] not null,
    layout       text not null,    -- The columns and types that its hashdiffs are taken from.
    reshaped     boolean not null,  -- Some were taken from others.
    -- Empty unless the table is computed from its parents. Such a table has no feeds.
    derived_as   text not null default '',
    -- For a multi-active satellite, the columns that tell the rows of one version apart.
    multi_active text[] not null default '{}',
    -- For an effectivity satellite, the columns with the hash keys of its driving hubs.
    driving_keys text[] not null default '{}'
);

create table freshet.vault_feeds (
    landing_id    bigint not null references freshet.vault_tables on delete cascade,
    source        text not null,    -- schema.table
    key           text[] not null,
    seen_snapshot bigint not null,  -- Of the last landing of the source that it has read; 0 for none.
    seen_run      bigint not null
);
create index vault_feeds_by_landing on freshet.vault_feeds (landing_id);

create table freshet.promises (
    load          text primary key references freshet.loads,
    promised_from timestamptz not null,  -- Each is in the past while it lasts, and may be infinity.
    broken_from   timestamptz not null,
    last_landing  timestamptz,           -- This and the next are of the state that it was worked out from.
    changes       bigint not null
);

-- Those that are over. They are never pruned.
create table freshet.spells (
    load      text not null references freshet.loads,
    is_breach boolean not null,
    began     timestamptz not null,
    ended     timestamptz not null constraint spells_end_after_they_begin check (began < ended)
);
create index spells_by_end on freshet.spells (ended);

-- A job on another service outlives its supervisor, its lock and its run. Its row is written before the request
-- that starts it is sent, so a load with no row here, or one with an outcome, has nothing alive out there.
create table freshet.remote_jobs (
    load           text primary key references freshet.loads,
    run_id         bigint not null,       -- No reference: the run may be pruned first.
    opened_by      bigint not null,       -- Random. Tells a supervisor that asks again from a second one.
    kind           text not null constraint remote_jobs_kind_is_known check (kind in ('http', 'kubernetes')),
    definition     text not null,         -- What was asked for, with its secrets as references.
    handle         text not null default '',  -- How to find it; empty until the service has accepted it.
    presumed_until timestamptz not null,  -- Until then, a job that cannot be looked at counts as alive.
    adoptions      integer not null default 0,
    status         text,                  -- These three are its outcome, once it is known to have ended.
    exit_code      integer,
    reason         text
);

-- What the source's catalog said of a cdc entity's table when the entity reached a place in the log. A row is written
-- before the landing that gets there, and counts once the entity has that watermark.
create table freshet.captured_tables (
    load      text not null references freshet.loads,
    entity    text not null,
    watermark text not null,
    facts     jsonb not null,
    primary key (load, entity, watermark)
);

-- One row for each table that a load lands, declares under `outputs`, or reports in $FRESHET_OUTPUT.
create table freshet.table_ages (
    load                text not null references freshet.loads,
    table_name          text not null,
    run_id              bigint not null,       -- The run that last changed this row.
    data_as_of          timestamptz not null,  -- The older of measured_as_of and that run's input_as_of.
    measured_as_of      timestamptz,
    last_success_as_of  timestamptz,           -- What measured_as_of was when the load last succeeded.
    newest_record       timestamptz,
    rows_written        bigint,                -- As the command reported it.
    is_only_reported    boolean not null,      -- The load file does not declare it.
    primary key (load, table_name)
);

create table freshet.check_results (
    run_id      bigint not null references freshet.runs on delete cascade,
    entity      text not null,
    ordinal     integer not null,
    load        text not null,
    table_name  text not null,
    name        text not null,
    status      text not null constraint check_results_status_is_known
        check (status in ('passed', 'warned', 'quarantined', 'accepted', 'blocked')),
    failed_rows bigint not null,
    detail      text not null,
    fewest_rows bigint,  -- For a row_count check that found too few rows: how many it found.
    most_rows   bigint,  -- The same for too many.
    at          timestamptz not null default clock_timestamp(),
    is_current  boolean not null default false,  -- It is of the entity's last landing, or of a later one that was blocked.
    is_accepted boolean not null default false,  -- An operator lets the next landing fail this check as badly.
    primary key (run_id, entity, ordinal)
);
create index check_results_by_table on freshet.check_results (load, table_name, run_id);
create index check_results_current on freshet.check_results (load, entity) where is_current;

-- One row for each value that `freshet lake erase` has removed. Rows with that value do not land again.
create table freshet.erasures (
    load        text not null,
    entity      text not null,
    lake_table  text not null,
    column_name text not null,
    value_hash  text not null,  -- Keyed by the lake's key, which is not in this database.
    primary key (lake_table, column_name, value_hash)
);

-- The loads of an action that was for several.
create table freshet.action_loads (
    action_id bigint not null references freshet.actions on delete cascade,
    load      text not null
);
create index action_loads_by_action on freshet.action_loads (action_id);
create index action_loads_by_load on freshet.action_loads (load);

-- The upstream runs that a queued run of an ordered action waits for. A row is deleted when that run succeeds.
create table freshet.queue_waits (
    queue_id  bigint not null references freshet.queue on delete cascade,
    action_id bigint not null,
    load      text not null,  -- The upstream.
    slot      timestamptz     -- Null for a trigger.
);
create index queue_waits_by_queue on freshet.queue_waits (queue_id);
create index queue_waits_by_upstream on freshet.queue_waits (load, slot);

-- The last check of each load's `wait_for`. A row counts only for its slot, and until the load's next run.
create table freshet.conditions (
    load           text primary key references freshet.loads,
    slot           timestamptz not null,
    last_run_id    bigint,
    since          timestamptz not null,  -- The first check for this slot.
    status         text not null constraint conditions_status_is_known
        check (status in ('unchecked', 'not_yet', 'met', 'cannot_check')),
    detail         text not null,
    token          bigint not null,       -- Random. Only the check that has it may store a result.
    checking_until timestamptz,           -- No check starts before this, because one is under way or a login was refused.
    next_check_at  timestamptz not null
);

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

-- The tables and views that a dbt load builds. Their ages are in table_ages, as those of reported tables.
create table freshet.dbt_models (
    load        text not null,
    table_name  text not null,
    is_in_lake  boolean not null,
    description text not null,
    tags        text[] not null,
    columns     jsonb not null,   -- Those that the project documents: [{name, type, description, tags}].
    sources     text[] not null,  -- The tables that it reads directly.
    problem     text not null,    -- Why the last run did not build it. Empty if it did.
    -- The rest describes its last build.
    built_at    timestamptz,
    built_as_of timestamptz not null default '-infinity',  -- It becomes the data_as_of once no test of the model fails.
    age_load    text not null default '',                  -- The load and the table from which that age comes, if any.
    age_table   text not null default '',
    age_reason  text not null default '',                  -- Otherwise, where it comes from or why it is unknown.
    primary key (load, table_name),
    foreign key (load, table_name) references freshet.table_ages on delete cascade
);

-- What each dbt load's last run with results has left for its retry.
create table freshet.dbt_runs (
    load         text primary key references freshet.loads,
    run_id       bigint not null,
    as_of        timestamptz not null,  -- The start of the first attempt whose models have been kept.
    project_hash text not null,
    unfinished   text[] not null        -- A dbt selector for each model or test that failed or was skipped.
);

-- Which run commits to the lake next. It only saves collisions, so nothing is lost if a crash empties it.
create unlogged table freshet.commit_turn (
    only_row boolean primary key default true constraint commit_turn_has_one_row check (only_row),
    run_id   bigint not null,
    ends_at  timestamptz not null
);

-- Every change to a load starts here. The row lock puts writers in one order, so they cannot deadlock, counts
-- of pool places are exact, and a reader that has seen change N has seen all before it.
create function freshet.next_change() returns bigint language sql as $$
    select pg_notify('freshet', '');
    update freshet.scheduler set changes = changes + 1 returning changes;
$$;

create function freshet.count_run() returns trigger language plpgsql as $$
begin
    insert into freshet.run_counts as counts values (new.load, new.status, 1)
    on conflict (load, status) do update set runs = counts.runs + 1;
    return null;
end $$;

create trigger count_run after insert or update of status on freshet.runs
for each row when (new.status <> 'running' and new.parent_id is null) execute function freshet.count_run();

-- Takes the lock and the pool places, and records the run. Returns nulls if it may not start.
create function freshet.claim(
    _load        text,
    _version     bigint,       -- The loads.changed that the decision was made on.
    _not_after   timestamptz,  -- A claim that was delayed past this has nobody waiting to start its run.
    _origin      text,
    _slot        timestamptz,
    _attempt     integer,
    _queue_id    bigint,
    _due         timestamptz,
    _retry_after interval,
    _pools       text[],
    _pool_sizes  integer[],
    _most_locks  integer,
    _lease       interval,
    _config_hash text,
    _commit      text,
    _host        text,
    _state_dir   text,
    _token       bigint,
    out run_id   bigint,
    out run_slot timestamptz
) language plpgsql as $$
declare
    _change bigint := freshet.next_change();
    _now    timestamptz := clock_timestamp();
    _run    bigint;
begin
    if _now > _not_after
        or not exists (select from freshet.loads where name = _load and changed = _version)
        or exists (select from freshet.locks where load = _load)
        or (_origin <> 'run' and exists (select from freshet.drains where host = _host))
        or (select count(*) from freshet.locks) >= _most_locks
        or exists (select from unnest(_pools, _pool_sizes) as pool (name, size)
                   where (select count(*) from freshet.locks where pool.name = any (pools)) >= pool.size)
    then
        return;
    end if;

    insert into freshet.runs (load, origin, slot, attempt, status, started_at, retry_after,
                              config_hash, commit, host, state_dir, token)
    values (_load, _origin, coalesce(_slot, _now), _attempt, 'running', _now, _retry_after,
            _config_hash, _commit, _host, _state_dir, _token)
    returning id, slot into _run, run_slot;

    insert into freshet.locks (load, run_id, host, pools, lease, expires_at)
    values (_load, _run, _host, _pools, _lease, _now + _lease);

    delete from freshet.queue where id = _queue_id;

    update freshet.loads
    set changed = _change,
        last_run_id = _run,
        owed_next = null,
        handled_through = greatest(handled_through, case when _origin = 'schedule' then _slot end)
    where name = _load;

    update freshet.scheduler set dispatch_lag = _now - _due where _origin in ('schedule', 'trigger');
    run_id := _run;
end $$;

-- A child run, which holds a load's lock for as long as its parent holds its own, or until it is finished.
-- Returns null if the load is running. It makes nothing fresh, and is not retried.
create function freshet.borrow(_parent bigint, _load text) returns bigint language plpgsql as $$
declare
    _change bigint := freshet.next_change();
    _run    bigint;
begin
    if not exists (select from freshet.locks where run_id = _parent) then
        raise exception 'run % has lost its lock', _parent;
    elsif exists (select from freshet.locks where load = _load) then
        return null;
    end if;
    insert into freshet.runs (load, origin, slot, attempt, status, started_at, partial, parent_id,
                              config_hash, commit, host, state_dir, token)
    select _load, 'maintenance', slot, 1, 'running', clock_timestamp(), true, id, config_hash, commit, host, state_dir, token
    from freshet.runs where id = _parent
    returning id into _run;
    insert into freshet.locks (load, run_id, host, pools, lease, expires_at)
    select _load, _run, host, '{}', lease, now() + interval '1 year' from freshet.locks where run_id = _parent;
    update freshet.loads set changed = _change, last_run_id = _run where name = _load;
    return _run;
end $$;

-- A worker that is frozen half way through a commit to the lake holds its lock's row, and must not be waited for.
create function freshet.end_commit_in_progress(_run bigint) returns void language plpgsql as $$
begin
    perform from freshet.locks where run_id = _run for update skip locked;
    if not found then
        perform pg_terminate_backend(pid)
        from pg_locks, freshet.runs
        where id = _run and locktype = 'advisory' and objsubid = 1 and (classid::bigint << 32 | objid::bigint) = token;
    end if;
end $$;

-- Records an outcome, frees the lock, and queues the retry if there is to be one. Returns:
--   recorded  also for a run that was given up as lost, so long as no other has taken the lock since;
--   too_late  nothing changed;
--   unknown   this database has no such run.
create function freshet.finish(
    _run       bigint,
    _token     bigint,
    _status    text,
    _exit_code integer,
    _reason    text,
    _retry     boolean,
    _ago       interval  -- How long the outcome waited to be delivered.
) returns text language plpgsql as $$
declare
    _change bigint := freshet.next_change();
    _now    timestamptz := clock_timestamp();
    _as_of  timestamptz;
    run     freshet.runs;
    lock    freshet.locks;
begin
    select * into run from freshet.runs where id = _run and token = _token;
    if not found then
        return 'unknown';
    end if;

    perform freshet.finish(id, token, 'lost', null, 'its maintenance ended first', false, '0')
    from freshet.locks join freshet.runs on id = run_id
    where parent_id = _run;
    perform freshet.end_commit_in_progress(_run);
    delete from freshet.locks where run_id = _run returning * into lock;
    if not found and (run.status <> 'lost' or _status = 'lost'
                      or not exists (select from freshet.loads where last_run_id = _run)) then
        return 'too_late';
    end if;

    if lock.cancelled_by is not null and _status in ('cancelled', 'lost') then
        _reason := concat_ws('; ', 'by ' || lock.cancelled_by, nullif(_reason, ''));
        _status := 'cancelled';
    end if;
    if _status = 'failed' then
        _reason := concat_ws(': ', _reason, (select entity || ': ' || problem from freshet.landings
                                             where run_id = _run and status = 'failed' order by id limit 1));
    end if;
    update freshet.runs
    set status = _status, exit_code = _exit_code, reason = _reason, finished_at = greatest(started_at, _now - _ago)
    where id = _run
    returning * into run;

    if lock.run_id is null then
        -- The retry was queued when the run was given up, unless someone has cancelled it since.
        delete from freshet.queue where retry_of = _run and not _retry;
    elsif _retry and run.retry_after is not null and lock.cancelled_by is null then
        insert into freshet.queue (load, origin, slot, attempt, not_before, retry_of)
        select name, run.origin, run.slot, run.attempt + 1, run.finished_at + run.retry_after, _run
        from freshet.loads
        where name = run.load and enabled;
    end if;

    update freshet.loads
    set changed = _change,
        last_run_id = case when run.parent_id is null then last_run_id else (
            select max(id) from freshet.runs where load = run.load and parent_id is null and status <> 'missed') end,
        gave_up = case
            when run.origin = 'backfill' or run.partial then gave_up
            when _status = 'succeeded' then false
            when _status = 'cancelled' or run.origin = 'run' then gave_up  -- Somebody is there already.
            else gave_up or not exists (select from freshet.queue where retry_of = _run)
        end
    where name = run.load;
    -- A backfill brings old data, and so makes nothing fresh.
    if _status = 'succeeded' and run.origin = 'backfill' then
        update freshet.backfills set succeeded = succeeded + 1 where load = run.load;
    elsif _status = 'succeeded' and not run.partial then
        -- A retry that kept entities of an earlier try is as old as that.
        _as_of := least(run.started_at, (select min(as_of) from freshet.landings where run_id = _run));
        -- The clock may have been set back. So a follower's run pays for each landing before it, whatever their times.
        update freshet.loads
        set last_success = greatest(last_success, _as_of),
            last_landing = _now,
            last_duration = run.finished_at - run.started_at,
            owed_since = case when owed_since > _as_of and (follows = '{}' or _as_of < run.started_at)
                              then owed_since else owed_next end,
            typical_duration = coalesce(typical_duration * 0.75 + (run.finished_at - run.started_at) * 0.25,
                                        run.finished_at - run.started_at)
        where name = run.load;
        update freshet.loads
        set changed = _change, owed_since = least(owed_since, _now), owed_next = least(owed_next, _now)
        where follows @> array[run.load];
    end if;
    return 'recorded';
end $$;

-- Gives up a run whose supervisor is gone, as lost. Unless the caller has seen that it is gone, the lease must
-- have run out. Returns whether the lock was freed.
create function freshet.expire(_run bigint, _seen_dead boolean, _reason text) returns boolean language plpgsql as $$
begin
    perform freshet.next_change();
    perform from freshet.locks
    where run_id = _run and (_seen_dead or expires_at <= clock_timestamp())
    for no key update;
    if not found then
        return false;
    end if;
    perform freshet.finish(id, token, 'lost', null, _reason, true, '0') from freshet.runs where id = _run;
    update freshet.scheduler set zombie_locks = zombie_locks + 1;
    return true;
end $$;

-- Fails the transaction if the run has lost its lock. Otherwise, until the transaction ends, the lock cannot pass on.
create function freshet.hold_lock(_run bigint) returns void language plpgsql as $$
begin
    -- For freshet.finish() to find this session by. And a frozen one must not hold up every other commit.
    perform pg_advisory_xact_lock_shared(token), set_config('idle_in_transaction_session_timeout', '30s', true)
    from freshet.runs where id = _run;
    -- Not expires_at, of which this transaction may see an old value.
    perform from freshet.locks where run_id = _run for key share;
    if not found then
        raise exception 'run % has lost its lock, so nothing of it may land', _run;
    end if;
end $$;

-- Records a step of a landing, in the transaction that commits it to the lake.
create function freshet.land(_landing bigint, _step text, _snapshot bigint) returns void language plpgsql as $$
declare
    landing freshet.landings;
    run     freshet.runs;
begin
    select * into strict landing from freshet.landings where id = _landing;
    select * into strict run from freshet.runs where id = landing.run_id;
    perform freshet.hold_lock(run.id);
    if landing.status <> 'pending' then
        raise exception 'this landing of run % is % already', run.id, landing.status;
    end if;

    if _step = 'schema' then
        update freshet.schema_changes set snapshot = _snapshot where landing_id = _landing;
        return;
    end if;
    update freshet.landings
    set status = 'landed', snapshot = _snapshot, at = clock_timestamp(), files = null
    where id = _landing;
    -- The table has changed hands, and its last writer's watermark no longer describes it.
    delete from freshet.entities
    where lower(lake_table) = lower(landing.lake_table) and (load, entity) <> (landing.load, landing.entity);
    insert into freshet.entities as old
    values (landing.load, landing.entity, landing.lake_table, landing.watermark_after, landing.fingerprint, _landing,
            case when run.origin <> 'backfill' then landing.as_of end)
    on conflict (load, entity) do update
    set lake_table = excluded.lake_table, watermark = excluded.watermark, fingerprint = excluded.fingerprint,
        landing_id = excluded.landing_id, as_of = coalesce(excluded.as_of, old.as_of);

    if landing.watermark_before = '' then
        delete from freshet.landed_files where (load, entity) = (landing.load, landing.entity);
    end if;
    insert into freshet.landed_files select landing.load, landing.entity, key, value from jsonb_each_text(landing.files)
    on conflict (load, entity, path) do update set stamp = excluded.stamp;
end $$;

create function freshet.fence() returns trigger language plpgsql as $$
declare
    note jsonb := new.commit_extra_info;
begin
    perform freshet.hold_lock((note ->> 'run')::bigint);
    -- With the tables of another run in view, the commit would miss the statistics of its own.
    if freshet.run_of_session() <> (note ->> 'run')::bigint then
        raise exception 'the pooler gave run % the application_name of another run; make it track application_name', note ->> 'run';
    end if;
    perform freshet.land(id::bigint, note ->> 'step', new.snapshot_id) from jsonb_array_elements_text(note -> 'landings') as id;
    perform freshet.land(id::bigint, note ->> 'step', null) from jsonb_array_elements_text(note -> 'unchanged') as id;
    return new;
end $$;

create function freshet.catalog_is_guarded() returns boolean language sql as $$
    select exists (select from pg_trigger
                   where tgname = 'fence' and tgfoid = 'freshet.fence'::regproc and tgenabled in ('O', 'A'))
$$;

create function freshet.guard_catalog() returns void language plpgsql as $$
begin
    create or replace trigger fence before insert on ducklake.ducklake_snapshot_changes
        for each row when (new.author = 'freshet') execute function freshet.fence();
    -- Two commits at once collide on this key. DuckLake tries again only if the error has these English words,
    -- and a constraint's name is the same in every language.
    if exists (select from pg_constraint where conname = 'ducklake_snapshot_pkey'
                                           and connamespace = 'ducklake'::regnamespace) then
        alter table ducklake.ducklake_snapshot rename constraint ducklake_snapshot_pkey to "snapshot primary key";
    end if;
end $$;

-- Says what holds for a load from now on. Null is never.
create function freshet.restate(
    _load     text,
    _in_force timestamptz,
    _deadline timestamptz,
    _landing  timestamptz,
    _now      timestamptz,
    _changes  bigint
) returns void language plpgsql as $$
declare
    was       freshet.promises;
    _at       timestamptz;
    _promised timestamptz;
    _broken   timestamptz;
begin
    insert into freshet.promises values (_load, 'infinity', 'infinity', _landing, _changes) on conflict do nothing;
    select * into was from freshet.promises where load = _load for update;
    if was.changes > _changes then
        return;  -- Another daemon has seen more.
    end if;

    -- A success counts from when it ended, however late it is noticed.
    _at := case when _landing is distinct from was.last_landing and was.promised_from <= _landing and _in_force <= _now
                then least(_landing, _now) else _now end;
    _promised := greatest(coalesce(_in_force, 'infinity'), least(was.promised_from, _at));
    _broken := greatest(coalesce(_deadline, 'infinity'), _promised, least(was.broken_from, _at));
    if _promised <= _at then
        _promised := least(was.promised_from, _promised);
    end if;
    if _broken <= _at then
        _broken := least(was.broken_from, _broken);
    end if;

    insert into freshet.spells
    select _load, false, was.promised_from, _at where was.promised_from < _at and _at < _promised
    union all
    select _load, true, was.broken_from, _at where was.broken_from < _at and _at < _broken;
    update freshet.promises
    set (promised_from, broken_from, last_landing, changes) = (_promised, _broken, _landing, _changes)
    where load = _load;
end $$;

-- Moves a run whose supervisor is gone to a new one, with a new lease. Unless the caller has seen on its own host
-- that it is gone, the lease must have run out. False if another caller was first.
create function freshet.adopt(_run bigint, _adoptions integer, _seen_dead boolean, _host text, _state_dir text)
returns boolean language plpgsql as $$
declare
    _change bigint := freshet.next_change();
    _load   text;
begin
    update freshet.locks
    set host = _host, expires_at = clock_timestamp() + lease
    where run_id = _run and (_seen_dead and host = _host or expires_at <= clock_timestamp())
      and exists (select from freshet.remote_jobs as jobs
                  where jobs.load = locks.load and jobs.run_id = _run and adoptions = _adoptions)
    returning load into _load;
    if not found then
        return false;
    end if;
    update freshet.remote_jobs set adoptions = adoptions + 1 where load = _load;
    update freshet.runs set host = _host, state_dir = _state_dir where id = _run;
    update freshet.loads set changed = _change where name = _load;
    return true;
end $$;

-- The tables that count for a load's data_as_of. A declared table that has never been written has an unknown age.
create function freshet.current_table_ages(_load text) returns table (
    table_name         text,
    data_as_of         timestamptz,
    measured_as_of     timestamptz,
    last_success_as_of timestamptz,
    newest_record      timestamptz,
    rows_written       bigint,
    is_only_reported   boolean
) language sql stable as $$
    select name, coalesce(data_as_of, '-infinity'), measured_as_of, last_success_as_of, newest_record, rows_written,
           declared.name_in_file is null
    from (select unnest(declared_tables) as name_in_file from freshet.loads where loads.name = _load) as declared
    full join (select * from freshet.table_ages where load = _load) as ages on ages.table_name = name_in_file,
         coalesce(name_in_file, ages.table_name) as name
    where name_in_file is not null or ages.is_only_reported
$$;

-- Stores what is known about a run's data at its start. It is called in the statement that claims the run's lock.
create function freshet.begin_data_age(
    _run               bigint,
    _tables            text[],
    _has_upstreams     boolean,
    _upstream_as_of    timestamptz,
    _reads_live_source boolean
) returns void language plpgsql strict as $$
begin
    update freshet.runs
    set input_as_of = case when _has_upstreams then _upstream_as_of else started_at end
    where id = _run and (_has_upstreams or _reads_live_source);
    update freshet.loads set declared_tables = _tables where last_run_id = _run and declared_tables <> _tables;
end $$;

-- Stores the age of one table. The caller must hold the run's lock. A backfill brings old data, and changes nothing.
-- A table that the run has not written does not get the age of the run's input, and so can only become older.
create function freshet.record_table_age(
    _run           bigint,
    _table         text,
    _is_written    boolean,
    _measured      timestamptz,
    _newest_record timestamptz,
    _rows          bigint
) returns void language sql as $$
    insert into freshet.table_ages as old
    select load, _table, _run, coalesce(case when _is_written then least(_measured, input_as_of) end, '-infinity'),
           _measured, null, _newest_record, _rows, _table <> all (declared_tables)
    from freshet.runs join freshet.loads on name = load
    where id = _run and origin <> 'backfill'
    on conflict (load, table_name) do update
    set run_id = excluded.run_id,
        data_as_of = case when _is_written then excluded.data_as_of else least(old.data_as_of, _measured) end,
        measured_as_of = case when _is_written then _measured else coalesce(_measured, old.measured_as_of) end,
        newest_record = excluded.newest_record, is_only_reported = excluded.is_only_reported,
        rows_written = excluded.rows_written
$$;

-- Runs inside freshet.land, and so in the fenced commit of the landing's rows.
create function freshet.record_age_of_landing() returns trigger language plpgsql as $$
begin
    -- A run of the previous release declares no tables, and measures nothing.
    perform freshet.record_table_age(new.run_id, new.lake_table, true, new.measured_as_of, new.newest_record, null)
    where new.measured_as_of is not null;
    return null;
end $$;

create trigger record_age after update of status on freshet.landings
for each row when (new.status = 'landed' and old.status <> 'landed') execute function freshet.record_age_of_landing();

-- Sets a load's data_as_of from its tables. Returns false, and changes nothing, if it has none.
create function freshet.update_load_age(_load text) returns boolean language plpgsql as $$
begin
    update freshet.loads set data_as_of = oldest.data_as_of, source_as_of = oldest.measured_as_of
    from (select min(data_as_of) as data_as_of, min(measured_as_of) as measured_as_of
          from freshet.current_table_ages(_load)) as oldest
    where name = _load and oldest.data_as_of is not null;
    return found;
end $$;

-- Runs inside freshet.finish. A failed run counts too, because some of its tables may have landed.
create function freshet.publish_age_of_run() returns trigger language plpgsql as $$
begin
    if freshet.update_load_age(new.load) then
        update freshet.table_ages set last_success_as_of = measured_as_of
        where load = new.load and new.status = 'succeeded' and last_success_as_of is distinct from measured_as_of;
    elsif new.status = 'succeeded' then
        update freshet.loads set data_as_of = coalesce(new.input_as_of, '-infinity'), source_as_of = null
        where name = new.load and (data_as_of <> coalesce(new.input_as_of, '-infinity') or source_as_of is not null);
    end if;
    return null;
end $$;

create trigger publish_age after update of status on freshet.runs
for each row when (new.status <> old.status and new.origin not in ('backfill', 'maintenance'))
execute function freshet.publish_age_of_run();

-- For dashboards. `freshness` is the state of the table's load. It is never at_risk or held, which only a monitor knows.
create view freshet.table_freshness as
select ages.table_name, name as load, nullif(ages.data_as_of, '-infinity') as data_as_of, newest_record,
       case when not enabled then 'disabled'
            when paused_at is not null and coalesce(paused_until > now(), true) then 'paused'
            when broken_from <= now() then 'stale'
            when last_success is null then 'pending'
            else 'fresh' end as freshness
from freshet.loads
left join freshet.promises on load = name
cross join lateral (
    -- It repeats current_table_ages, because a function would read with the rights of whoever reads the view.
    select coalesce(name_in_file, stored.table_name) as table_name, stored.data_as_of, newest_record
    from unnest(declared_tables) as name_in_file
    full join (select * from freshet.table_ages where table_ages.load = name) as stored on table_name = name_in_file
    where name_in_file is not null or is_only_reported) as ages;

-- Whether a later restore has taken its table back to a snapshot before this landing.
create function freshet.is_undone(_table text, _snapshot bigint) returns boolean language sql stable as $$
    select exists (select from freshet.landings
                   where lower(lake_table) = lower(_table) and restored_snapshot < _snapshot and _snapshot < snapshot)
$$;

-- Makes a run's results for one entity the current ones, which also ends any acceptance of the earlier results.
create function freshet.publish_check_results(_run bigint, _entity text) returns void language sql as $$
    update freshet.check_results set is_current = false
    where is_current and run_id <> _run
      and (load, entity) = (select load, entity from freshet.check_results where (run_id, entity) = (_run, _entity) limit 1);
    update freshet.check_results set is_current = true where (run_id, entity) = (_run, _entity);
$$;

-- Runs inside freshet.land. So an acceptance is used up only by a landing that is committed.
create function freshet.publish_checks_of_landing() returns trigger language plpgsql as $$
begin
    perform freshet.publish_check_results(new.run_id, new.entity);
    return null;
end $$;

create trigger publish_checks after update of status on freshet.landings
for each row when (new.status = 'landed' and old.status <> 'landed') execute function freshet.publish_checks_of_landing();

-- An empty _entity says that the run has left the entity that it last reported.
create function freshet.record_progress(_run bigint, _token bigint, _entity text, _ago interval)
returns void language plpgsql as $$
declare
    _now    timestamptz := clock_timestamp();
    _change bigint := freshet.next_change();
begin
    update freshet.runs
    set current_entity = _entity, current_entity_since = case when _entity <> '' then _now - _ago end
    where id = _run and token = _token and status = 'running';
    update freshet.loads set changed = _change where found and last_run_id = _run;
end $$;

-- Runs inside freshet.finish, for a run that was stopped before the loader could say what went wrong.
create function freshet.name_entity_in_reason() returns trigger language plpgsql as $$
declare
    _seconds bigint := greatest(floor(extract(epoch from new.finished_at - new.current_entity_since)), 0);
    _time    text := case when _seconds < 60 then format('%ss', _seconds)
                          when _seconds < 3600 then format('%sm %ss', _seconds / 60, _seconds % 60)
                          else format('%sh %sm', _seconds / 3600, _seconds % 3600 / 60) end;
begin
    -- Nobody knows when a lost run stopped working.
    new.reason := concat_ws('; ', nullif(new.reason, ''), case
        when new.status = 'lost' then format('it was last seen on the entity %s', new.current_entity)
        else format('it had been on the entity %s for %s', new.current_entity, _time) end);
    return new;
end $$;

create trigger name_entity before update of status on freshet.runs
for each row when (new.current_entity <> ''
                   and (new.status in ('timed_out', 'cancelled', 'lost') or new.status = 'failed' and new.exit_code is null))
execute function freshet.name_entity_in_reason();

-- Notes which action a run was queued by. It is called in the statement that claims the run's lock.
create function freshet.set_action_of_run(_run bigint, _action bigint) returns void language sql strict as $$
    update freshet.runs set action_id = _action where id = _run
$$;

create function freshet.copy_action_to_retry() returns trigger language plpgsql as $$
begin
    select action_id into new.action_id from freshet.runs where id = new.retry_of;
    return new;
end $$;

create trigger copy_action before insert on freshet.queue
for each row when (new.retry_of is not null) execute function freshet.copy_action_to_retry();

-- Runs inside freshet.finish, which has already counted the change.
create function freshet.release_waiting_runs() returns trigger language plpgsql as $$
begin
    with released as (
        delete from freshet.queue_waits
        where load = new.load and action_id = new.action_id and (slot is null or slot = new.slot)
        returning queue_id)
    update freshet.loads set changed = (select changes from freshet.scheduler)
    where name in (select load from freshet.queue join released on queue_id = id);
    return null;
end $$;

create trigger release_waiting after update of status on freshet.runs
for each row when (new.status = 'succeeded' and new.action_id is not null)
execute function freshet.release_waiting_runs();

-- Changes the column `load` of every table, in one statement, so that the foreign keys hold when it ends.
create function freshet.move_rows_of_load(_from text, _to text, _with_its_row boolean) returns void
language plpgsql as $$
begin
    update freshet.runs set earlier_load_name = load where load = _from and earlier_load_name is null;
    execute (select 'with ' || string_agg(format('%1$I as (update freshet.%1$I set load = $2 where load = $1)', relname), ', ')
             from pg_class join pg_attribute on attrelid = pg_class.oid
             where relnamespace = 'freshet'::regnamespace and relkind = 'r' and attname = 'load'
               and relname <> 'config_files')
            || ' update freshet.loads set name = $2 where name = $1 and $3'
    using _from, _to, _with_its_row;
end $$;

-- Gives a load, and all that is stored about it, a new name. If that name has been run by hand, those runs are kept.
create function freshet.rename_load(_old text, _new text) returns void language plpgsql as $$
declare
    _table text;
begin
    foreach _table in array array['backfills', 'conditions', 'config_changes', 'dbt_runs', 'promises', 'queue',
                                  'remote_jobs', 'run_counts', 'table_ages', 'vaults'] loop
        execute format('delete from freshet.%I where load = $1', _table) using _new;
    end loop;
    perform freshet.move_rows_of_load(_new, _old, false);
    delete from freshet.loads where name = _new;
    perform freshet.move_rows_of_load(_old, _new, true);
    update freshet.dbt_models set age_load = _new where age_load = _old;
    update freshet.loads set earlier_names = earlier_names || _old where name = _new;
end $$;

-- For each entity, the last landing that changed its table. `freshet try` reads this with the reader's role.
create view freshet.last_landings as
select entities.load, entities.entity, entities.lake_table, run_id, coalesce(loaded_at, at) as loaded_at,
       keyed_by, ordered_by, lacks
from freshet.entities,
     lateral (select * from freshet.landings
              where lower(landings.lake_table) = lower(entities.lake_table) and status = 'landed'
              order by snapshot is null, id desc limit 1) as latest;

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

-- Checks a commit of the role freshet_writer. DuckLake repeats a commit whose error has a word such as "conflict", so
-- these messages avoid them.
create function freshet.check_commit_of_writer() returns trigger language plpgsql
security definer set search_path = pg_catalog as $$
declare
    _run    bigint := substring(current_setting('application_name') from '^freshet run (\d{1,18})$');
    _schema text;
begin
    -- A frozen writer must not hold up every other commit.
    perform set_config('idle_in_transaction_session_timeout', '30s', true);

    -- A change is `kind:ID`, `kind:"schema"` or `kind:"schema"."table"`.
    select changed.schema_name into _schema
    from regexp_matches(new.changes_made, '(\w+):(?:(\d+)|"((?:[^"]|"")*)"(?:\."(?:[^"]|"")*")?)', 'g') as change,
    lateral (
        select replace(change[3], '""', '"')
        union all
        select schema_name from ducklake.ducklake_schema
        where schema_id in (
            select change[2]::bigint where change[1] like '%schema'
            union all select schema_id from ducklake.ducklake_table where table_id = change[2]::bigint
            union all select schema_id from ducklake.ducklake_view where view_id = change[2]::bigint)
    ) as changed (schema_name)
    where exists (select from freshet.entities where starts_with(lower(lake_table), lower(changed.schema_name) || '.'))
    limit 1;
    if found then
        raise exception 'freshet lands tables in the schema %, so the role freshet_writer may only read it', _schema;
    end if;

    if _run is not null then
        -- Only a row lock sees a delete that is newer than this transaction. The lock is given back at once, because
        -- freshet may not end another role's session, and so could not free the load if this one froze. Later commits
        -- still wait for this one, as they need the next snapshot's id.
        begin
            select load into strict new.author from freshet.locks where run_id = _run for key share;
            raise exception using errcode = 'FR001';
        exception
            when sqlstate 'FR001' then null;
            when no_data_found or serialization_failure then
                raise exception 'run % has lost its lock, so it may not write to the lake', _run;
        end;
        new.commit_message := coalesce(new.commit_message, 'run ' || _run);
    end if;
    return new;
end $$;

-- Lets the role freshet_writer commit to the lake. It cannot expire snapshots, or change the lake's options or format.
create function freshet.grant_writer_role() returns void language plpgsql as $$
begin
    grant usage on schema ducklake to freshet_writer;
    grant select, insert, update, delete on all tables in schema ducklake to freshet_writer;
    revoke update, delete on ducklake.ducklake_snapshot, ducklake.ducklake_snapshot_changes from freshet_writer;
    revoke insert, update, delete on ducklake.ducklake_metadata from freshet_writer;
    create or replace trigger writer_rules before insert on ducklake.ducklake_snapshot_changes
        for each row when (current_user = 'freshet_writer') execute function freshet.check_commit_of_writer();
end $$;

-- The name of the application is the one setting that a pooler keeps for each client.
create function freshet.run_of_session() returns bigint language sql stable as $$
    select substring(current_setting('application_name') from '^freshet run ([0-9]{1,18})$')::bigint
$$;

-- A session that names no run, or a run without a lock, sees every table.
create function freshet.visible_table_ids() returns bigint[] language plpgsql stable as $$
declare
    schemas text[];
    tables  text[];
begin
    -- The caller's transaction may be long, and its lock on this table would hold up a migration. Failing the block
    -- releases the lock, and keeps the variables.
    begin
        select visible_schemas, visible_tables into schemas, tables from freshet.locks where run_id = freshet.run_of_session();
        raise no_data_found;
    exception when no_data_found then
        null;
    end;
    if tables is null then
        return array(select table_id from ducklake.ducklake_table);
    end if;
    -- Many schemas may have tables of the same names, so each table is looked up within its schema.
    return array(
        select unnest(array(select table_id from ducklake.ducklake_table as t
                            where lower(table_name collate "C") = wanted.name and t.schema_id = s.schema_id))
        from unnest(schemas, tables) as wanted (schema, name)
        join ducklake.ducklake_schema as s on lower(schema_name collate "C") = wanted.schema);
end $$;

-- Makes a view in this schema of each table of the catalog, with the same name, and the indexes that the views need.
-- Returns whether a loader can use the views now. If not, it uses the catalog itself.
create function freshet.prepare_catalog_views() returns boolean language plpgsql set lock_timeout = '1s' as $$
declare
    visible constant text := 'any ((select freshet.visible_table_ids())::bigint[])';
    name    text;
    key     text;
begin
    -- Another writer has kept rows in the catalog. DuckLake creates and drops such tables, so views cannot stand for them.
    if exists (select from pg_class
               where relnamespace = 'ducklake'::regnamespace and relname ~ '^ducklake_inlined_(data|delete)_[0-9]') then
        return false;
    end if;
    for name in select relname from pg_class as t
                where relnamespace = 'ducklake'::regnamespace and relkind = 'r' and relname like 'ducklake\_%'
                  and to_regclass(format('freshet.%I', relname)) is null
    loop
        if not pg_try_advisory_xact_lock(x'76696577'::bigint) then  -- "view" in ASCII.
            return false;
        end if;
        key := case
            when name = 'ducklake_tag' then 'object_id'
            when name = 'ducklake_name_mapping' then 'mapping_id'
            when name ~ ('^ducklake_(table|column|column_tag|column_mapping|table_stats|table_column_stats|data_file|'
                         'delete_file|file_column_stats|partition_info|partition_column|sort_info|sort_expression)$')
                then 'table_id' end;
        if key is not null then
            execute format('create index if not exists %I on ducklake.%I (%I)', 'freshet_' || name, name, key);
        end if;
        execute format('create view freshet.%I as select * from ducklake.%I ', name, name) || case
            -- The option applies only to the loader; see limit_row_group_size() in daemon/loader/ducklake/lake.cpp.
            when name = 'ducklake_metadata' then
                $sql$where key <> 'parquet_row_group_size_bytes' or scope is not null
                     union all select 'parquet_row_group_size_bytes', '32000000', null, null$sql$
            when key = 'mapping_id' then
                'where mapping_id in (select mapping_id from ducklake.ducklake_column_mapping where table_id = ' || visible || ')'
            -- DuckLake asks for the files of one table at a time.
            when key is not null and name not like '%file%' then format('where %I = %s', key, visible)
            else '' end;
        if name = 'ducklake_table' then
            create index if not exists freshet_ducklake_table_name
                on ducklake.ducklake_table (lower(table_name collate "C"), schema_id);
        end if;
    end loop;
    return true;
exception when lock_not_available or deadlock_detected or insufficient_privilege or duplicate_table or unique_violation then
    return false;
end $$;
