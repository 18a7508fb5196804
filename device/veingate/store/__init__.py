"""SQLite, encryption and backups, and what is this door's alone: latches, calibration, codes.

No other package writes SQL. From the bottom up:

    database, schema, vault    the file, its tables, and the sealing of rows
    records, event_log         what can be read and written within one transaction
    store                      a database with its keys, which is created, checked and migrated
    storage                    the running door's store, or else why it has none
    backlog, writer            what waits for the disk, and the one thread that writes it
    latch_keeper, maintenance  latches; backup, restore, wipe and a change of key
"""
