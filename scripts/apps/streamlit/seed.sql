create table expense (
  id integer primary key,
  title text unique check (length(title) between 1 and 40),
  category text, amount real, day text, tags text, paid int
);
create table receipt (name text, size int);
create table login (n int);
create table note as select '' as text;
-- The seconds that a save takes.
create table settings as select 0.0 as delay;

with recursive n (i) as (select 1 union all select i + 1 from n where i < 80)
insert into expense (title, category, amount) select 'Seed ' || i, 'Food', i from n;
