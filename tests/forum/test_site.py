import pytest

from toolhost.errors import ConflictError, InvalidError
from toolhost.forum.site import LiveForum


def test_a_change_keeps_the_other_values(services):
    services.site.update(title=" Help ", url="https://Example.com/help/")
    site = services.site.update(description="Ask us")
    assert (site.title, site.description, site.url) == ("Help", "Ask us", "https://example.com/help")
    assert services.site.update(url="").url == services.settings.public_url


@pytest.mark.parametrize(
    "url", ["example.com", "javascript:alert(1)", "https://me:pw@example.com", "https://a.b/?c"]
)
def test_an_address_that_links_cannot_be_built_on_is_refused(services, url):
    with pytest.raises(InvalidError, match="url: must"):
        services.site.update(url=url)


def test_the_live_forums_secrets_are_kept_while_it_uses_them(services):
    for name in ("key", "hook"):
        services.vault.set(name, "a value")
    live = LiveForum(
        url="https://forum.example", api_key_secret="key", bot_username="bot", webhook_secret="hook"
    )
    services.site.set_live_forum(live)
    assert services.site.get().live_forum == live
    with pytest.raises(ConflictError, match="site"):
        services.vault.delete("key")
    services.site.set_live_forum(None)
    services.vault.delete("key")
