import psutil


def has_ended(process):
    """A killed process shows as a zombie while its other threads, and so its sockets, are still there."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
    except psutil.NoSuchProcess:
        return True
