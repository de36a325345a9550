from django.db.backends.sqlite3.base import DatabaseWrapper

# SQLite fails a transaction that reads and then writes beside another. One that locks at once waits its turn.
DatabaseWrapper._start_transaction_under_autocommit = lambda self: self.cursor().execute("BEGIN IMMEDIATE")
