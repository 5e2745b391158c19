"""Triage of an uploaded log."""

import io
import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from kb.base import KnowledgeBase
from triage.analysis import analyze_logs
from triage.model import Report
from triage.read.source import TruncatedInputError, read_chunks
from triage.render.markdown import report_markdown
from triage.render.text import report_text
from triage.web.errors import too_large


class Upload(NamedTuple):
    body: bytes
    limit: int  # of the text, once decompressed

    def chunks(self) -> Iterator[bytes]:
        size = 0
        for chunk in read_chunks(io.BytesIO(self.body)):
            size += len(chunk)
            if size > self.limit:
                raise too_large("the decompressed log", self.limit)
            yield chunk

    def check_size(self) -> None:
        """Refuses a decompression bomb before analysis, which is far slower than decompressing."""
        try:
            for _ in self.chunks():
                pass
        except TruncatedInputError:  # the analysis warns of it
            pass


def report_of(base: KnowledgeBase, upload: Upload, have: Mapping[str, str]) -> Report:
    upload.check_size()
    return analyze_logs({"": upload.chunks()}, base, have)


def triage_log(
    base: KnowledgeBase, upload: Upload, have: Mapping[str, str], form: str, explain: bool
) -> bytes:
    report = report_of(base, upload, have)
    if form == "json":
        return json.dumps(report.to_dict()).encode()
    render = report_markdown if form == "markdown" else report_text
    return f"{render(report, explain)}\n".encode(errors="replace")
