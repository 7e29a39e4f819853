"""A hub and a satellite by hand, with no checks: plain_vault.py CATALOG LOAD_ID SCHEMA"""

import sys

import duckdb

catalog, load_id, schema = sys.argv[1:]
duckdb.connect(config={"preserve_insertion_order": False}).execute(f"""
    attach 'ducklake:postgres:{catalog}' as lake (metadata_schema 'ducklake');
    begin;
    create temp table batch as
    select md5(id::varchar) as hk,
           md5(concat_ws('||', customer, amount, status, note, day, updated_at)) as hd,
           _loaded_at as load_date, _source as record_source, * exclude (_loaded_at, _source, _load_id)
    from lake.staging_shop.orders where _load_id = {load_id};

    create schema if not exists lake.{schema};
    use lake.{schema};
    create table if not exists hub_order as select hk, id, load_date, record_source from batch limit 0;
    create table if not exists sat_order as select * exclude (id) from batch limit 0;

    insert into hub_order select hk, id, load_date, record_source from batch anti join hub_order using (hk);
    insert into sat_order
    select * exclude (id) from batch
    anti join (select hk, arg_max(hd, load_date) as hd from sat_order semi join batch using (hk) group by hk)
    using (hk, hd);
    commit""")
