"""Jira's REST APIs. Server and Data Center page by offset, and Cloud by token."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import httpx

from kb.errors import TriageError
from kb.sources.attachments import MAX_ATTACHMENT_BYTES, Attachment, AttachmentReader
from kb.sources.fields import field, items, number, text
from kb.sources.http import Login, Server, ServerError, parse_url
from kb.sources.jira.issue import KEY, Issue, is_duplicate_link, ticket_of
from kb.sources.markup import adf_text, wiki_text
from kb.sources.ticket import Checkpoint, Skipped, Ticket

HEADERS = {"Accept": "application/json, */*"}
DEEPEST_OFFSET = 5000  # servers can refuse offsets past 10,000
_PAGE = 100
_FIELDS = (
    "summary,description,environment,status,resolution,fixVersions,issuelinks,comment,attachment,created"
)
_ORDER = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\border\s+by\b.*""", re.I | re.S)
_BROWSER_PATH = re.compile(
    r"/(?:browse|projects|secure|issues|rest|jira/(?:software|core|your-work))(?:/.*)?$"
)


def login_from_environment() -> Login:
    token = os.environ.get("JIRA_TOKEN") or os.environ.get("JIRA_API_TOKEN", "")
    advice = "set JIRA_TOKEN to a valid token and, for Jira Cloud, JIRA_USER to its email address"
    return Login(token.strip(), os.environ.get("JIRA_USER", "").strip(), advice)


def site_url(address: str) -> httpx.URL:
    """Also from an address that was copied out of a browser."""
    url = parse_url(address)
    return url.copy_with(path=_BROWSER_PATH.sub("", url.path).rstrip("/") + "/")


def query(projects: list[str], jql: str, days: int | None) -> str:
    for project in projects:
        if not KEY.fullmatch(f"{project}-1"):
            raise TriageError(f"--project {project!r}: give the project's key, such as LU")
    condition = _ORDER.sub(lambda found: found[1] or "", jql).strip()  # paging needs its own order
    if not projects and not condition:
        raise TriageError("say which issues to import, with --project KEY or --jql QUERY")
    names = " OR ".join(f'project = "{project.upper()}"' for project in projects)
    clauses = [f"({clause})" for clause in (names, condition) if clause]
    return " AND ".join([*clauses, f"updated >= -{days}d"] if days else clauses)


@dataclass(frozen=True)
class _Place:
    """Where the next page starts."""

    cloud: bool
    token: str = ""
    offset: int = 0
    floor: str = ""  # the day that `offset` counts from
    reached: float = 0  # issues created before this moment have been read
    last: str = ""  # and so has the issue of this key

    def has_passed(self, issue: Any) -> bool:
        return bool(self.floor) and (0 < _created(issue) < self.reached or text(issue, "key") == self.last)


class JiraSite:
    def __init__(
        self, server: Server, jql: str, component: str | None, reader: AttachmentReader | None
    ) -> None:
        self.key = f"jira {server.url} {jql}"
        self._server = server
        self._jql = jql
        self._component = component
        self._reader = reader

    def tickets(self, cursor: str = "") -> Iterator[Ticket | Skipped | Checkpoint]:
        start = _Place(cloud=self._server.url.host.endswith(".atlassian.net"))
        place: _Place | None
        place, page = self._first_page(_Place(**json.loads(cursor)) if cursor else start)
        while place:
            issues = items(page, "issues")
            for issue in issues:
                if not place.has_passed(issue):
                    yield ticket_of(self._issue(issue, place.cloud), self._component)
            place = _after(place, page)
            yield Checkpoint(self.key, json.dumps(vars(place)) if place else "")
            if place:
                previous, page = page, self._search(place)
                if page == previous and issues and (place.offset or place.token):
                    raise ServerError("Jira sends the same page again and again: a proxy may be caching it")

    def _first_page(self, place: _Place) -> tuple[_Place, Any]:
        try:
            return place, self._search(place)
        except ServerError as error:
            is_cloud = error.status == 410 and not place.cloud  # under a name of its own
            has_expired = error.status in (400, 410) and place.token  # after a week
            if not (is_cloud or has_expired):
                raise
        return self._first_page(_Place(cloud=True))

    def _search(self, place: _Place) -> Any:
        floor = f' AND created >= "{place.floor}"' if place.floor else ""
        wanted: dict[str, str | int] = {
            "jql": f"{self._jql}{floor} ORDER BY created ASC, key ASC",
            "fields": _FIELDS,
            "maxResults": _PAGE,
        }
        if not place.cloud:
            wanted["startAt"] = place.offset
        elif place.token:
            wanted["nextPageToken"] = place.token
        page = self._server.get(
            "rest/api/3/search/jql" if place.cloud else "rest/api/2/search", wanted
        ).json()
        if not isinstance(field(page, "issues"), list):
            raise ServerError(f"{self._server.url} does not answer as Jira does: its search lists no issues")
        return page

    def _issue(self, issue: Any, cloud: bool) -> Issue:
        key, fields = text(issue, "key"), field(issue, "fields")
        links = (
            link for link in items(fields, "issuelinks") if is_duplicate_link(text(link, "type", "name"))
        )
        comments = self._comments(key, field(fields, "comment"), cloud)
        bodies = (field(fields, "description"), field(fields, "environment"), *comments)
        found = map(self._attachment, items(fields, "attachment"))
        return Issue(
            key,
            text(fields, "summary"),
            f"{self._server.url}browse/{key}",
            text(fields, "status", "name"),
            text(fields, "resolution", "name"),
            [wiki_text(body) if isinstance(body, str) else adf_text(body) for body in bodies],
            [text(version, "name") for version in items(fields, "fixVersions")],
            [text(link, "outwardIssue", "key") or text(link, "inwardIssue", "key") for link in links],
            self._reader.texts(key, found) if self._reader else (),
        )

    def _comments(self, key: str, embedded: Any, cloud: bool) -> list[Any]:
        """A search may embed only some of them, and not always the first."""
        comments, total = items(embedded, "comments"), number(embedded, "total")
        if len(comments) < total and KEY.fullmatch(key):
            try:
                comments = self._all_comments(f"rest/api/{3 if cloud else 2}/issue/{key}/comment", total)
            except ServerError as error:
                if error.status != 404:  # deleted or moved since the search
                    raise
        return [field(comment, "body") for comment in comments]

    def _all_comments(self, address: str, total: int) -> list[Any]:
        comments: list[Any] = []
        while len(comments) < total:
            reply = self._server.get(address, {"startAt": len(comments), "maxResults": _PAGE})
            if not (page := items(reply.json(), "comments")):
                break
            comments += page
        return comments

    def _attachment(self, data: Any) -> Attachment:
        # Behind a proxy, Jira gives its own name for itself. The path holds on the host that the user named.
        path = re.sub(r"^(?:\w+:)?(?://[^/]*)?/*", "/", text(data, "content"))
        fetch = partial(self._server.download, path, MAX_ATTACHMENT_BYTES)
        return Attachment(text(data, "filename"), text(data, "mimeType"), number(data, "size"), fetch)


def _after(place: _Place, page: Any) -> _Place | None:
    issues = items(page, "issues")
    if place.cloud:
        token = text(page, "nextPageToken")
        if token and token == place.token:
            raise ServerError("Jira names the same next page again and again: a proxy may be caching it")
        return replace(place, token=token) if token and not field(page, "isLast") else None
    offset = place.offset + len(issues)  # the server may send fewer than were asked for
    if not issues or 0 < number(page, "total") <= offset:
        return None
    reached = _created(issues[-1])
    if offset >= DEEPEST_OFFSET and reached > place.reached:
        # A day in a query is in the account's time zone, so start early and pass over what has been read.
        floor = f"{datetime.fromtimestamp(reached) - timedelta(days=2):%Y-%m-%d}"
        if floor > place.floor:
            return _Place(cloud=False, floor=floor, reached=reached, last=text(issues[-1], "key"))
    return replace(place, offset=offset)


def _created(issue: Any) -> float:
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(text(issue, "fields", "created")).timestamp()
    return 0
