from tests.support.community import built_in, community, live
from tests.support.discourse_stand_in.fixtures import stand_in

__all__ = ["built_in", "community", "live", "stand_in"]
