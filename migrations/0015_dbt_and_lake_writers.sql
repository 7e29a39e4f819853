-- The models of dbt loads, and the rules for other programs that write to the lake.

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

-- Gives a load, and all that is stored about it, a new name. If that name has been run by hand, those runs are kept.
create or replace function freshet.rename_load(_old text, _new text) returns void language plpgsql as $$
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

-- Whether the run has been given the role freshet_writer. Maintenance keeps the files that it may be reading.
alter table freshet.locks add column writes_to_lake boolean not null default false;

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
