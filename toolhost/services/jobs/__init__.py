"""Durable background work, on DBOS. Only a process that works the queues imports DBOS."""

from toolhost.services.jobs.handler import Handler, Job
from toolhost.services.jobs.service import Jobs

__all__ = ["Handler", "Job", "Jobs"]
