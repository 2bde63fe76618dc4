import base64
from xml.etree import ElementTree

from toolhost import Context
from toolhost.accounts.caller import PYTHON
from toolhost.tools.run import RunOptions


def test_meeting_time_knows_that_america_changes_its_clocks_first(install):
    run = install("meeting_time")()
    assert run.output == [
        {"zone": "America/New_York", "time": "2027-03-16T11:00", "working_hours": True},
        {"zone": "Asia/Tokyo", "time": "2027-03-17T00:00", "working_hours": False},
    ]
    assert run.details == "Worked out the time in New York and Tokyo"


def test_remember_keeps_each_users_notes_for_that_users_next_prompt(host, install):
    remember = install("remember")

    def notes_for(username):
        options = RunOptions(entry="customContext", context=Context(username=username), caller=PYTHON)
        return host.runner.run(host.tools.get("remember"), None, options).output

    remember({"username": "ann"}, days=30)
    assert notes_for("ann") == "Your notes about this user:\n- units: Prefers metric units"
    assert not notes_for("an")
    assert remember({"username": "ann"}, subject=" Units", note="").output == []


def test_clean_link_unwraps_and_strips(install):
    clean = install("clean_link")
    assert clean().output == {
        "link": "https://example.com/shoes?size=42",
        "site": "example.com",
        "removed": ["utm_source"],
    }
    wrapped = base64.urlsafe_b64encode("https://example.org/é?gclid=1".encode()).decode().rstrip("=")
    assert (
        clean(link=f"https://www.bing.com/ck/a?u=a1{wrapped}").output["link"] == "https://example.org/%C3%A9"
    )
    assert "whole link" in clean(link="example.com").output["error"]


def test_bar_chart_uploads_a_drawing_in_which_labels_stay_text(host, install):
    run = install("bar_chart")(bars=[{"label": "<R&D> é", "value": 2000}, {"label": "None", "value": 0}])
    assert run.custom_raw == f"![Tickets by channel]({run.output['chart']})"
    drawing = ElementTree.fromstring(host.services.uploads.stored(run.output["chart"]).data)
    assert [text.text for text in drawing.findall(".//{*}text")] == [
        "Tickets by channel",
        "<R&D> é",
        "2,000",
        "None",
        "0",
    ]


def test_report_problem_opens_a_topic_and_points_the_next_user_to_it(install):
    report = install("report_problem")
    created = report({"username": "ann"}).output["created"]
    [similar] = report({"username": "bob"}).output["similar"]
    assert similar["url"].startswith(created)
    assert report({"username": "bob"}, is_new=True).output["created"] != created
