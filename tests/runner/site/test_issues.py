"""`harness feature import` against a real Gitea."""

from tests.hosting.gitea_server import wait_for
from tests.support import commit_all, harness_json, snapshot


def test_a_labelled_issue_becomes_a_feature_once_and_its_pull_request_closes_it(hosted, site):
    wanted = site.issue("Export as CSV", "With a header.", ["agent", "bug"])
    site.issue("Not labelled", labels=["bug"])
    site.close(site.issue("Closed", labels=["agent"]))
    before = snapshot(hosted.root)
    [planned] = hosted.import_issues("--plan")
    assert (planned["number"], planned["action"]) == (wanted, "add")
    assert snapshot(hosted.root) == before

    assert hosted.import_issues() == [planned]
    feature = harness_json(hosted.root, "feature", "show", "export_as_csv")["feature"]
    assert feature["ticket"] == site.api("GET", f"/issues/{wanted}")["html_url"]
    assert feature["description"] == "Export as CSV\n\nWith a header."
    site.api("PATCH", f"/issues/{wanted}", {"title": "Renamed"})
    assert hosted.import_issues() == [planned | {"action": "known"}]

    commit_all(hosted.root)
    hosted.push()
    number = hosted.night()["export_as_csv"]["pull_request"]["number"]
    assert site.pull(number)["title"] == "Export as CSV"
    site.label(number, ["agent"])
    assert len(hosted.import_issues()) == 1
    site.merge(number, "squash")
    wait_for(lambda: site.api("GET", f"/issues/{wanted}")["state"] == "closed", "the close")

    hosted.pull()
    site.api("PATCH", f"/issues/{wanted}", {"state": "open"})
    assert hosted.import_issues() == [planned | {"action": "known"}]


def test_an_outsiders_issue_is_taken_only_in_a_writers_words(hosted, site):
    outsider = site.user("read")
    number = site.issue("OUTSIDE title", "OUTSIDE body", ["agent"], by=outsider)
    site.comment(number, "/harness OUTSIDE comment", by=outsider)
    assert [each["action"] for each in hosted.import_issues()] == ["untrusted"]
    site.comment(number, "/harness Mend the crash on an empty file.")
    assert [each["feature"] for each in hosted.import_issues()] == [
        "mend_the_crash_on_an_empty_file"
    ]
    assert not any(b"OUTSIDE " in each for each in snapshot(hosted.root / ".harness").values())
