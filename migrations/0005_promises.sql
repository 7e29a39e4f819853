-- When each load's freshness promise was in force, and when it was broken.
--
-- What is ahead is written down in advance, so a deadline that passes while no daemon runs is a breach all the same.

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

create index runs_retried on freshet.runs (started_at) include (load) where attempt > 1;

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
