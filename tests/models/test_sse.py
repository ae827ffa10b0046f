import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zhiji.models.chat import ChatModel
from zhiji.models.sse import field_of, lines_of


@given(st.lists(st.lists(st.sampled_from([b"a", b"\r", b"\n", "\u2028".encode()])).map(b"".join)))
def test_lines_do_not_depend_on_how_the_stream_is_cut(chunks):
    assert list(lines_of(chunks)) == b"".join(chunks).splitlines(keepends=True)


def test_a_long_line_takes_linear_time():
    began = time.process_time()
    (line,) = lines_of([b"data:", *[b"a" * 1024] * 2**15, b"\n"])
    assert len(field_of(line)) == 2**25 and time.process_time() - began < 2


@pytest.mark.parametrize("ending", ["", "\r\n", "\r\n\r\ndata: [DONE]"])
def test_the_chat_client_reads_an_untidy_stream(model, ending):
    event = '{"choices": [{"delta": {"content": "a\u2028b"}, "finish_reason": "stop"}]}'

    def untidy(http, body):
        http.send_response(200)
        http.send_header("Content-Type", "text/plain")
        http.end_headers()
        http.wfile.write(f": ping\r\n\r\ndata:\r\n\r\nid: 1\r\ndata:{event}{ending}".encode())

    model.handler = untidy
    assert ChatModel(model.url).complete([]) == "a\u2028b"
