-- Point-in-time tables, bridges, and multi-active and effectivity satellites.
--
-- `lake check`, `lake restore` and `lake erase` work without the vault's load file, so the record of a table must say
-- what kind it is.

-- Empty unless the table is computed from its parents. Such a table has no feeds.
alter table freshet.vault_tables add column derived_as text not null default '';
-- For a multi-active satellite, the columns that tell the rows of one version apart.
alter table freshet.vault_tables add column multi_active text[] not null default '{}';
-- For an effectivity satellite, the columns with the hash keys of its driving hubs.
alter table freshet.vault_tables add column driving_keys text[] not null default '{}';
