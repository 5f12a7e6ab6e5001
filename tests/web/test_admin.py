"""Accounts, display links, tokens and the audit log."""

import pytest

from mriqc_daemon.records.accounts import Role
from mriqc_daemon.store import passes
from mriqc_daemon.store.passes import Kind
from mriqc_daemon.web import admin as admin_pages
from tests.support.exams import MOTION, Exam
from tests.support.volumes import head
from tests.support.web import field, words


@pytest.fixture
def admin(site):
    return site.client(Role.ADMINISTRATOR)


def send(admin, path, **form):
    return admin.post(f"/admin/{path}", data=form, follow_redirects=True).text


def revoke(site, admin, kind):
    with site.store.read() as db:
        (key,) = passes.of_kind(db, kind)
    assert "no longer works" in send(admin, f"keys/{key.id}/revoke")


def test_a_new_colleague_chooses_their_own_password(site, admin):
    link = field(send(admin, "accounts", name="rad1", role="radiographer"), "issued")
    assert not field(admin.get("/admin/accounts").text, "issued")
    colleague = site.visitor()
    colleague.post(link, data=dict.fromkeys(("name", "password", "again"), "three plain words"))
    assert "rad1" in colleague.get("/").text and colleague.get("/admin/keys").status_code == 403
    assert "already an account" in send(admin, "accounts", name="RAD1", role="physicist")
    assert "Choose a role" in send(admin, "accounts", name="rad2", role="owner")


def test_changes_to_an_account_hold_at_once(site, admin):
    client, path = site.client(), f"accounts/{site.account().id}"
    bearer = {"Authorization": f"Bearer {site.issue(Kind.TOKEN)}"}
    send(admin, path, action="role", role="physicist")
    assert client.post("/worklist.csv").status_code == 200
    assert "/welcome/" in field(send(admin, path, action="reset"), "issued")
    assert client.get("/").status_code == 302
    assert client.get("/api/v1/series", headers=bearer).status_code == 200
    send(admin, path, action="disable")
    send(admin, path, action="enable")
    assert client.get("/api/v1/series", headers=bearer).status_code == 401


@pytest.mark.parametrize("action", ["disable", "role", "reset"])
def test_the_last_administrator_cannot_lock_everyone_out(site, admin, action):
    path = f"accounts/{site.account(Role.ADMINISTRATOR).id}"
    assert "notice bad" in send(admin, path, action=action, role="physicist")
    assert admin.get("/admin/accounts").status_code == 200


def test_a_display_link_shows_states_and_no_patient_until_it_is_revoked(site, admin):
    exam = Exam(site.store, "Secret^Sam", "PRIVATE7", description="Query tumour")
    key = exam.add(MOTION, "t2_tse", volume=head(side=32))
    site.answer(exam.add(MOTION), "repeated", note="Sam coughed")
    Exam(site.store, scanner="MR2").add(MOTION, "elsewhere")
    link = field(send(admin, "keys/displays", label="Wall", scanner=1), "issued")
    with site.store.write() as db:
        db.execute("UPDATE passes SET used_at = 0, created_at = 0 WHERE kind = 'display'")
    screen = site.visitor()
    for text in (screen.get(link).text, screen.get(f"{link}/live").json["html"]):
        assert "1 t2_tse Look at this Motion in images 13 to 15." in words(text)
        for private in ("Sam", "PRIVATE7", "tumour", "1970", "<img", "/series/", "elsewhere"):
            assert private not in text
    assert screen.get(f"/series/{key}/thumbnail.jpg").status_code == 401
    bearer = {"Authorization": f"Bearer {link.rpartition('/')[2]}"}
    assert screen.get("/api/v1/series", headers=bearer).status_code == 401
    revoke(site, admin, Kind.DISPLAY)
    assert screen.get(link).status_code == screen.get(f"{link}/live").status_code == 404


def test_a_display_forgets_an_exam_that_is_over(site, admin):
    Exam(site.store, age_s=2 * 3600).add()
    link = field(send(admin, "keys/displays", label="Wall", scanner=1), "issued")
    text = words(site.visitor().get(link).text)
    assert "Last image 2 hours ago" in text and "No fault" not in text


def test_a_token_works_until_it_is_revoked(site, admin):
    token = field(send(admin, "keys/tokens", label="Script", account=site.account().id), "issued")
    bearer = {"Authorization": f"Bearer {token}"}
    assert site.visitor().get("/api/v1/series", headers=bearer).status_code == 200
    assert site.visitor().get("/", headers=bearer).status_code == 302
    revoke(site, admin, Kind.TOKEN)
    assert site.visitor().get("/api/v1/series", headers=bearer).status_code == 401


def test_the_audit_log_can_be_filtered_paged_and_exported(site, admin, exam, monkeypatch):
    monkeypatch.setattr(admin_pages, "ENTRIES_A_PAGE", 2)
    key = exam.add(MOTION)
    site.client(Role.PHYSICIST).get("/")
    site.answer(key, "repeated")
    newest = admin.get("/admin/audit").text
    assert "Answered Repeated" in words(newest) and "before=3" in newest
    assert "Viewed a series" in admin.get("/admin/audit?before=3").text
    own = admin.get("/admin/audit?account=Physicist").text
    assert "Viewed the worklist" in own and "Answered" not in own
    rows = admin.get(f"/admin/audit.csv?series={key}").text.splitlines()
    assert len(rows) == 3 and '"radiographer","127.0.0.1","Answered","Repeated",1' in rows[1]
