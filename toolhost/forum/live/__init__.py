"""A live Discourse site, through its REST API."""
