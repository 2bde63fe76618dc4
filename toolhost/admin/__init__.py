"""Every change that an admin makes to a site. The panel, REST and the CLI call these functions.

Each takes the host and a `Caller`, and checks, writes and audits in one transaction: see `audit.py`.
"""
