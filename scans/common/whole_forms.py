"""Refusing an upload form if the end of the request is missing.

If a file grows after the user has chosen it, Firefox does not notice. Firefox sends only as many
bytes as it had worked out from the file's old size, so the form's end is cut off. Without this
check, Django would accept the fields that came before the cut.
"""

from typing import Any

from django.core.files.uploadhandler import FileUploadHandler
from django.http.multipartparser import MultiPartParser, MultiPartParserError

# This leaves room for a boundary, which has 70 characters at most, and for what may follow it.
TAIL_BYTES = 256


class FormCutShort(MultiPartParserError):
    pass


class _StreamWithTail:
    """Wraps a stream, and remembers the last bytes that were read from the stream."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream
        self.tail = b""

    def read(self, size: int = -1) -> bytes:
        chunk: bytes = self.stream.read(size)
        longer_tail = self.tail + chunk[-TAIL_BYTES:]
        self.tail = longer_tail[-TAIL_BYTES:]
        return chunk


class WholeFormHandler(FileUploadHandler):
    """Lets the other handlers read the form, and then checks that its closing boundary came."""

    def handle_raw_input(
        self,
        input_data: Any,
        META: dict[str, str],
        content_length: int,
        boundary: Any,
        encoding: str | None = None,
    ) -> Any:
        assert self.request
        others = [handler for handler in self.request.upload_handlers if handler is not self]
        stream: Any = _StreamWithTail(input_data)
        fields, files = MultiPartParser(META, stream, others, encoding).parse()
        closing_boundary = b"--%b--" % boundary
        if closing_boundary not in stream.tail:
            for _name, uploads in files.lists():
                for upload in uploads:
                    upload.close()
            raise FormCutShort
        return fields, files
