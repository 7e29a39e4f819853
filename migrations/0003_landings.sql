-- The lake: which it is, what has landed in it, and the fence on its commits.
-- DuckLake's own catalog is the schema ducklake, which the first lake load creates.

create table freshet.lake (
    only_row  boolean primary key default true constraint lake_has_one_row check (only_row),
    id        text not null,  -- The data path holds it too.
    data_path text not null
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
    measured_at    timestamptz not null default now()
);

-- A row is written as pending before its commit, which then has only to name it.
create table freshet.landings (
    id               bigint generated always as identity primary key,
    run_id           bigint not null,  -- No reference: a snapshot may outlive its run.
    load             text not null references freshet.loads,
    entity           text not null,
    lake_table       text not null,
    status           text not null constraint landings_status_is_known
        check (status in ('pending', 'landed', 'failed', 'kept')),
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
    unique (run_id, entity)
);
create index landings_by_table on freshet.landings (lower(lake_table), id);

create table freshet.schema_changes (
    landing_id  bigint not null references freshet.landings on delete cascade,
    column_name text not null,
    type_before text not null,  -- Empty for a new column.
    type_after  text not null,
    snapshot    bigint,         -- Null unless the change was committed.
    primary key (landing_id, column_name)
);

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
