"""Durable background work, on DBOS. Only a process that works the queues imports DBOS."""

from toolhost.jobs.handler import Handler, Job
from toolhost.jobs.service import Jobs

__all__ = ["Handler", "Job", "Jobs"]
