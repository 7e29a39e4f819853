-- Keeps a landing fast when the lake has thousands of tables, and when many loads commit at once.

create index entities_by_table on freshet.entities (lower(lake_table));

-- Which run commits to the lake next. It only saves collisions, so nothing is lost if a crash empties it.
create unlogged table freshet.commit_turn (
    only_row boolean primary key default true constraint commit_turn_has_one_row check (only_row),
    run_id   bigint not null,
    ends_at  timestamptz not null
);

-- The tables of the lake that the run's DuckLake sees: two lists of the same length, in lower case.
alter table freshet.locks add column visible_schemas text[];
alter table freshet.locks add column visible_tables text[];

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

create or replace function freshet.fence() returns trigger language plpgsql as $$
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
