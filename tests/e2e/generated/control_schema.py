"""Makes docs/control-schema.sql from the migrations: today's tables and functions, with their comments."""

import re
from dataclasses import dataclass, field

from harness.site import REPOSITORY

PATH = REPOSITORY / "docs/control-schema.sql"

HEAD = """\
-- The schema `freshet` after the last migration: each table with its indexes, and then the functions.
--
-- `./dev generate` makes this file from migrations/, so do not edit it. It is for reading: freshet creates
-- and upgrades the schema from the migrations, and records them in one more table, freshet.migrations.
"""

# The comment lines directly above a statement, and the statement. A semicolon in a comment, a string or the
# body of a function does not end it.
STATEMENT = re.compile(r"^((?:--.*\n)*)([a-z](?:--.*|\$\$(?s:.*?)\$\$|'[^']*'|[^;])*;)", re.MULTILINE)
REPLACED_CHECK = re.compile(
    r"alter table freshet\.(\w+) drop constraint (\w+), add constraint \2\s+(check .*);"
)


@dataclass
class Table:
    definition: str
    additions: list[str] = field(default_factory=list)

    def add_column(self, comment: str, name: str, rest: str) -> None:
        lines = self.definition.split("\n")
        columns = [
            index
            for index, line in enumerate(lines)
            if re.match(r" {4}\w", line)
            and not re.match(r" {4}(primary key|unique|constraint|check)\b", line)
        ]
        type_starts_at = re.match(r" {4}\w+ +", lines[columns[0]]).end()
        # Before the last column's successor, which is a table constraint or the closing bracket.
        end = next(i for i in range(columns[-1] + 1, len(lines)) if not lines[i].startswith(" " * 5))
        is_last = lines[end] == ");"
        if is_last:
            lines[end - 1] = re.sub(r"( +--.*)?$", r",\1", lines[end - 1], count=1)
        column = f"    {name} ".ljust(type_starts_at) + rest + ("" if is_last else ",")
        lines[end:end] = [*(f"    {line}" for line in comment.splitlines()), column]
        self.definition = "\n".join(lines)

    def replace_check(self, comment: str, name: str, check: str) -> None:
        old = re.search(rf"^(.* constraint {name}\s+)check .*\)", self.definition, re.MULTILINE)
        above = "".join(f"    {line}\n" for line in comment.splitlines())
        self.definition = self.definition.replace(old[0], above + old[1] + check)


def generate() -> str:
    tables: dict[str, Table] = {}
    functions: dict[str, str] = {}
    for migration in sorted(REPOSITORY.glob("migrations/*.sql")):
        for comment, statement in STATEMENT.findall(migration.read_text()):
            if found := re.match(r"create (?:unlogged )?table freshet\.(\w+)", statement):
                tables[found[1]] = Table(comment + statement)
            elif found := re.fullmatch(r"alter table freshet\.(\w+) add column (\w+) (.*);", statement):
                tables[found[1]].add_column(comment, found[2], found[3])
            elif found := REPLACED_CHECK.fullmatch(statement):
                tables[found[1]].replace_check(comment, found[2], found[3])
            elif found := re.fullmatch(r"drop table freshet\.(\w+);", statement):
                del tables[found[1]]
            elif re.match(r"create (unique )?index|alter table \S+ add (foreign key|constraint)", statement):
                # After the newest table that it names, so that the file can be run from top to bottom.
                last = max(re.findall(r"freshet\.(\w+)", statement), key=list(tables).index)
                tables[last].additions.append(comment + statement)
            elif found := re.match(
                r"create (?:or replace )?(?:function freshet\.|view freshet\.|trigger )\w+", statement
            ):
                name = found[0].replace("or replace ", "")
                functions[name] = comment + re.sub(r"\Acreate or replace", "create", statement)
            elif not re.match(r"insert|update|delete|do ", statement):
                raise ValueError(f"{migration.name}: teach {__name__}.py this statement: {statement}")
    parts = ["\n".join([table.definition, *table.additions]) for table in tables.values()]
    return "\n".join([HEAD, *(part + "\n" for part in [*parts, *functions.values()])])


if __name__ == "__main__":
    PATH.write_text(generate())
