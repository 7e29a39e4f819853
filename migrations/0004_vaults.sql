-- What each table of a raw vault is, and how far it has read.
--
-- Both hang on a landing of that table, so they count from the very commit that lands its rows.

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
    reshaped     boolean not null  -- Some were taken from others.
);

create table freshet.vault_feeds (
    landing_id    bigint not null references freshet.vault_tables on delete cascade,
    source        text not null,    -- schema.table
    key           text[] not null,
    seen_snapshot bigint not null,  -- Of the last landing of the source that it has read; 0 for none.
    seen_run      bigint not null
);
create index vault_feeds_by_landing on freshet.vault_feeds (landing_id);
