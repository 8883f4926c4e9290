"""Tagging an archive into a Delta table, a step at a time and each post once.

A step is planned on one version of the table, and commits on that version or not at all:

    archive, survey, ledger   which files, or tails of files, are new
    sealing                   hold a growing file still while it is read
    intake, packing           read them into parcels of rows, and their keys
    checks                    refuse a misspelt column before anything is stored
    keys, verdicts            compare keys: which rows, new or stored, must go
    outputs                   tag and write Parquet files
    step, table               commit the files and the ledger as one
    sweep                     remove what no version needs
"""
