"""A live site's categories, as each user sees them."""

from collections.abc import Sequence

from toolhost.forum.live import wire
from toolhost.forum.live.client import RestClient
from toolhost.forum.values import Category, User


class Categories:
    """Asks the site once for each user."""

    def __init__(self, client: RestClient) -> None:
        self._client = client
        self._sites: dict[int | None, wire.Site] = {}
        self._unlisted: dict[tuple[int | None, int], wire.CategoryPage | None] = {}

    def site(self, user: User | None) -> wire.Site:
        key = user.id if user else None
        if key not in self._sites:
            self._sites[key] = self._client.get(wire.Site, user, "/site.json") or wire.Site()
        return self._sites[key]

    def find(self, user: User | None, id_or_name: int | str) -> Category | None:
        found = (
            self._by_id(user, id_or_name) if isinstance(id_or_name, int) else self._by_name(user, id_or_name)
        )
        if found is None:
            return None
        parent = self._by_id(user, found.parent_category_id) if found.parent_category_id else None
        return Category(
            id=found.id,
            name=found.name,
            slug=found.slug,
            parent_name=parent.name if parent else None,
            read_restricted=found.read_restricted,
        )

    def _by_id(self, user: User | None, category_id: int) -> wire.SiteCategory | None:
        if listed := next((one for one in self.site(user).categories if one.id == category_id), None):
            return listed
        # A big site lists only some.
        key = (user.id if user else None, category_id)
        if key not in self._unlisted:
            self._unlisted[key] = self._client.get(wire.CategoryPage, user, f"/c/{category_id}/show.json")
        page = self._unlisted[key]
        return page.category if page else None

    def _by_name(self, user: User | None, name: str) -> wire.SiteCategory | None:
        if listed := _named(self.site(user).categories, name):
            return listed
        tree = self._client.get(wire.CategoryTree, user, "/categories.json", include_subcategories="true")
        parents = tree.categories if tree else []
        children = [child for parent in parents for child in parent.subcategory_list]
        return _named([*parents, *children], name)


def _named(categories: Sequence[wire.SiteCategory], name: str) -> wire.SiteCategory | None:
    by_name = [one for one in categories if one.name.lower() == name.lower()]
    by_slug = [one for one in categories if one.slug.lower() == name.lower()]
    return next(iter(by_name + by_slug), None)
