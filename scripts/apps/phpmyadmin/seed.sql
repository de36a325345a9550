create database shop;
use shop;
create table customers (id int auto_increment primary key, name varchar(40) not null unique, credit int not null default 0);
create table orders (id int auto_increment primary key, customer int not null references customers (id), ref varchar(12));
create table scrap (id int);
create table drafts (id int);
insert into customers (name) values ('Depot'), ('Depot (2)'), ('Forge'), ('Kiln'), ('Temp'), ('Zoë Müller');
insert into customers (name) select concat('Client ', seq) from seq_1_to_60;
insert into orders (customer, ref) values (1, 'A-1'), (3, 'A-10');
