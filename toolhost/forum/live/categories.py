"""A live site's categories, as each user sees them."""

from collections.abc import Sequence

from toolhost.forum.live import wire
from toolhost.forum.live.client import RestClient
from toolhost.forum.markup import plain_text
from toolhost.forum.values import Category, ListedCategory, User

MAY_CREATE_TOPICS = 1


class Categories:
    """Asks the site once for each user."""

    def __init__(self, client: RestClient) -> None:
        self._client = client
        self._sites = client.lookups.sites
        self._unlisted = client.lookups.unlisted_categories

    def site(self, user: User | None) -> wire.Site:
        viewer = user.username if user else None
        if viewer not in self._sites:
            self._sites[viewer] = self._client.get(wire.Site, user, "/site.json") or wire.Site()
        return self._sites[viewer]

    def find(self, user: User | None, id_or_name: int | str) -> Category | None:
        found = (
            self._by_id(user, id_or_name) if isinstance(id_or_name, int) else self._by_name(user, id_or_name)
        )
        if found is None:
            return None
        return found.to_category(
            self._by_id(user, found.parent_category_id) if found.parent_category_id else None
        )

    def all(self, user: User | None) -> list[ListedCategory]:
        listed = {one.id: one for one in (*self.site(user).categories, *self._tree(user))}
        return [
            ListedCategory(
                **dict(one.to_category(listed.get(one.parent_category_id or 0))),
                description=plain_text(one.description_text) if one.description_text else None,
                topic_count=one.topic_count,
            )
            for one in listed.values()
        ]

    def of_shown_topic(self, user: User | None, category_id: int) -> Category | None:
        """The site has shown the user a topic there, so anyone's list will do for the rest."""
        for site in tuple(self._sites.values()):
            if listed := site.category(category_id):
                parent = site.category(listed.parent_category_id)
                if parent or listed.parent_category_id is None:
                    return listed.to_category(parent)
        return self.find(user, category_id)

    def takes_topics_from(self, user: User, category_id: int) -> bool:
        found = self._by_id(user, category_id)
        return found is not None and found.permission == MAY_CREATE_TOPICS

    def _by_id(self, user: User | None, category_id: int) -> wire.SiteCategory | None:
        if listed := self.site(user).category(category_id):
            return listed
        # A big site lists only some.
        key = (user.username if user else None, category_id)
        if key not in self._unlisted:
            page = self._client.get(wire.CategoryPage, user, f"/c/{category_id}/show.json")
            self._unlisted[key] = page.category if page else None
        return self._unlisted[key]

    def _by_name(self, user: User | None, name: str) -> wire.SiteCategory | None:
        if listed := _named(self.site(user).categories, name):
            return listed
        return _named(self._tree(user), name)

    def _tree(self, user: User | None) -> list[wire.SiteCategory]:
        tree = self._client.get(wire.CategoryTree, user, "/categories.json", include_subcategories="true")
        parents = tree.categories if tree else []
        children = [child for parent in parents for child in parent.subcategory_list]
        return [*parents, *children]


def _named(categories: Sequence[wire.SiteCategory], name: str) -> wire.SiteCategory | None:
    by_name = [one for one in categories if one.name.lower() == name.lower()]
    by_slug = [one for one in categories if one.slug.lower() == name.lower()]
    return next(iter(by_name + by_slug), None)
