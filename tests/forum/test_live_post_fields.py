from tests.support.discourse_stand_in.topics import post_json
from tests.support.web_server import Reply
from toolhost.forum import Reader
from toolhost.forum.identity import Audience

FOR_STAFF = {
    "link_counts": [{"url": "/t/layoffs/9", "title": "Layoffs", "reflection": True}],
    "reviewable_id": 4,
    "actions_summary": [{"id": 2, "count": 3, "acted": True}, {"id": 8, "count": 1}],
    "reads": 12,
}


def test_what_a_site_adds_for_one_user_stays_out_of_a_shared_reply(live, stand_in):
    given = post_json(stand_in, stand_in.forum.post(Reader(live.root), live.public.id)) | FOR_STAFF

    def read(reader):
        stand_in.next_replies = [Reply(given)]
        return live.forum.post(reader, live.public.id).model_dump(include=set(FOR_STAFF))

    assert read(Reader(live.root)) == FOR_STAFF
    assert read(Reader(live.root, Audience())) == {"actions_summary": [{"id": 2, "count": 3}], "reads": 12}
