import os
import sqlite3
import time

import pandas as pd
import streamlit as st

db = sqlite3.connect("app.db", isolation_level=None, check_same_thread=False)


def write(query, *values):
    with st.spinner("Saving"):
        time.sleep(db.execute("select delay from settings").fetchone()[0])
    try:
        if db.execute(query, values).rowcount:
            st.success("Saved")
        else:
            st.error("There is no such expense")
    except sqlite3.Error as error:
        st.error(f"Could not save: {error}")


def login():
    if st.session_state.get("known"):
        return st.write("Welcome")
    with st.form("login"):
        password = st.text_input("Password", type="password")
        if st.form_submit_button("Log in"):
            if password == os.environ["PASSWORD"]:
                db.execute("insert into login values (1)")
                st.session_state.known = True
                st.rerun()
            st.error("Wrong password")


def add():
    with st.form("expense"):
        a, b, c = st.columns(3)
        title = a.text_input("Title")
        category = b.selectbox("Category", ["Food", "Travel abroad", "Travel", "Café"])
        amount = c.number_input("Amount", 0.0, 1000.0)
        day = a.date_input("Day")
        tags = b.multiselect("Tags", ["red", "red-hot", "blue"])
        paid = c.checkbox("Paid")
        if st.form_submit_button("Save"):
            row = title, category, amount, str(day), ",".join(tags), paid
            write("insert into expense values (null, ?, ?, ?, ?, ?, ?)", *row)
    rows = pd.read_sql("select * from expense order by id desc", db)
    st.download_button("Export", rows.to_csv(index=False), "expenses.csv")
    st.dataframe(rows, hide_index=True)


@st.dialog("Delete this expense?")
def confirm_delete(title):
    if st.button("Yes, delete", type="primary"):
        write("delete from expense where title = ?", title)


def edit():
    title = st.text_input("Expense")
    new_title = st.text_input("New title")
    if st.button("Rename"):
        write("update expense set title = ? where title = ?", new_title, title)
    if st.button("Delete", type="primary"):
        confirm_delete(title)
    if st.button("Double the amount"):
        # A missing expense raises, which Streamlit shows as a traceback.
        (amount,) = db.execute("select amount from expense where title = ?", (title,)).fetchone()
        write("update expense set amount = ? where title = ?", amount * 2, title)


def receipts():
    file = st.file_uploader("Receipt", type=["txt", "pdf"])
    if st.button("Attach") and file:
        write("insert into receipt values (?, ?)", file.name, file.size)


def note():
    st.warning("Everyone in the team can read this note.")
    st.text_input("Note", key="note", on_change=lambda: write("update note set text = ?", st.session_state.note))


def search():
    if text := st.text_input("Search"):
        (count,) = db.execute("select count(*) from expense where title like ?", (f"%{text}%",)).fetchone()
        st.info(f"Found {count} expenses")


pages = {page.__name__: page for page in [login, add, edit, receipts, note, search]}
pages[st.query_params.get("page", "add")]()
