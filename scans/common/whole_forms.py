"""Refusing a form with files that did not arrive whole.

Firefox does not notice that a file has grown since it was chosen. It sends the length that it had
worked out, and so cuts off the form's end. Django would take the fields that came before the cut.
"""

from typing import Any

from django.core.files.uploadhandler import FileUploadHandler
from django.http.multipartparser import MultiPartParser, MultiPartParserError

# Room for a boundary, which has 70 characters at most, and for what may follow it.
END_KEPT = 256


class FormCutShort(MultiPartParserError):
    pass


class _KeepsItsEnd:
    def __init__(self, stream: Any) -> None:
        self.stream = stream
        self.end = b""

    def read(self, size: int = -1) -> bytes:
        chunk: bytes = self.stream.read(size)
        self.end = (self.end + chunk[-END_KEPT:])[-END_KEPT:]
        return chunk


class WholeFormHandler(FileUploadHandler):
    """It lets the other handlers read the form, and then looks for the closing boundary."""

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
        stream: Any = _KeepsItsEnd(input_data)
        fields, files = MultiPartParser(META, stream, others, encoding).parse()
        if b"--%b--" % boundary not in stream.end:
            for _name, uploads in files.lists():
                for upload in uploads:
                    upload.close()
            raise FormCutShort
        return fields, files
