from typing import Literal

Grant = Literal["forum_admin", "edit_personas"]
"""Rights that a tool has only when an admin gives them."""
